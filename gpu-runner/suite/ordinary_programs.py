"""The programs in `programs/ordinary`, and what is wrong with each. `--fixed` mends the fault."""

from dataclasses import dataclass

IDLE_CAUSES = {
    "allocation",
    "barrier_wait",
    "compilation",
    "data_loading",
    "dependency",
    "garbage_collection",
    "gil_contention",
    "host_work",
    "launch_overhead",
    "lock_wait",
    "no_work",
    "page_migration",
    "pageable_transfer",
    "synchronization",
    "transfer",
}


@dataclass(frozen=True)
class Program:
    file: str
    # None for a healthy program.
    cause: str | None = None
    # None where no one function is at fault.
    function: str | None = None
    # Whether the twin differs in that one cause, so that the gain can be held against its time.
    is_timed: bool = True
    # No rule may be tuned on a program that is held out.
    is_held_out: bool = False

    @property
    def name(self) -> str:
        return self.file.partition(".")[0]


ALL = [
    Program("cpp_scratch.cu", "allocation", "blur"),
    Program("cpp_polling.cu", "synchronization", "wait_until_idle"),
    Program("cpp_managed.cu", "page_migration", "add_sources"),
    Program("cpp_pageable.cu", "pageable_transfer", "upload_frame"),
    Program("rust_index.rs", "lock_wait", "rebuild_index"),
    Program("torch_augment.py", "data_loading", "augment"),
    Program("torch_collect.py", "garbage_collection", "free_memory"),
    Program("torch_grad_norm.py", "synchronization", "gradient_norm", is_timed=False),
    Program("torch_tokenizer_thread.py", "gil_contention", "tokenize_shards"),
    Program("generate_one_by_one.py", "launch_overhead", is_timed=False),
    Program("generate_top_p.py", "host_work", "sample_top_p"),
    Program("jax_host_batches.py", "host_work", "make_batch", is_timed=False),
    Program("jax_scores.py", "host_work", "score", is_timed=False),
    Program("jax_shapes.py", "compilation", "embed_batch"),
    Program("cupy_convergence.py", "synchronization", "has_converged"),
    Program("cupy_round_trip.py", "pageable_transfer", "apply_boundary", is_timed=False),
    Program("openmm_analysis.py", "host_work", "radius_of_gyration"),
    Program("cpp_daemon.cu", "no_work", "next_request"),
    Program("cpp_sleeping.cu", "synchronization", "await_job"),
    Program("cpp_spinning.cu", "host_work", "decompress"),
    Program("cpp_callback.cu", "dependency", "verify"),
    Program("torch_prefetcher.py", "host_work", "unpack_records"),
    Program("torch_tokenizers.py", "host_work", "tokenize"),
    Program("torch_boxes.py", "launch_overhead", "suppress"),
    Program("torch_launch_blocking.py", "synchronization"),
    Program("jax_eager_update.py", "launch_overhead", "apply_gradients", is_timed=False),
    Program("torch_decode.py", "data_loading", "decode", is_held_out=True),
    Program("torch_empty_cache.py", "allocation", "release_memory", is_held_out=True),
    Program("cpp_rows.cu", "launch_overhead", "weigh_rows", is_timed=False, is_held_out=True),
    Program("cupy_constants.py", "compilation", "anneal", is_held_out=True),
    Program("torch_actors.py", "host_work", "play_games", is_held_out=True),
    Program("torch_two_clients.py", "host_work", "format_answer", is_timed=False, is_held_out=True),
    Program("torch_epochs.py", "data_loading", "main", is_held_out=True),
    Program("torch_plots.py", "host_work", "draw_curve", is_held_out=True),
    Program("torch_database.py", "host_work", "look_up", is_held_out=True),
    Program("jax_closures.py", "compilation", "train_step", is_held_out=True),
    Program("jax_callback.py", "host_work", "model_boundary", is_held_out=True),
    Program("cupy_pool.py", "allocation", is_held_out=True),
    Program("cpp_workers.cu", "host_work", "hash_rows", is_held_out=True),
    Program("cpp_parsing.cu", "host_work", "load_points", is_held_out=True),
    Program("cpp_scalars.cu", "synchronization", "read_results", is_held_out=True),
    Program("torch_fp32.py", "slow_precision"),
    Program("torch_attention.py", "unfused_attention", "attend"),
    Program("torch_vocabulary.py", "fallback_kernel"),
    Program("torch_gelu.py", "fusion", "gelu"),
    Program("torch_adam.py", "unfused_optimizer"),
    Program("torch_nchw.py", "layout_conversion"),
    Program("cupy_formula.py", "fusion", "kick"),
    Program("cpp_waves.cu", "wave_quantization"),
    Program("triton_autotune.py", "autotuning", "double"),
    Program("cpp_healthy.cu", is_timed=False),
    Program("torch_healthy.py", is_timed=False),
    Program("torch_replay.py", is_timed=False),
    Program("jax_healthy.py", is_timed=False),
]
