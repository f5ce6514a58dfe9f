//! A small valid file of each format. All are synthetic: written for these tests, with made-up
//! figures. No real CuZK log was at hand, so that one follows the prover's print statements.

pub const PYTORCH: &str = r#"{"username": "owner", "host_name": "node7", "distributedInfo": {"rank": 3},
"deviceProperties": [{"id": 0, "name": "Idle"}, {"id": 1, "name": "Test GPU", "numSms": 8}],
"traceEvents": [
{"ph":"X","cat":"kernel","name":"gemm","pid":1,"tid":7,"ts":30,"dur":10,"args":{"device":1,"correlation":5,"grid":[4,2,1],"block":[64,1,1],"registers per thread":32}},
{"ph":"X","cat":"gpu_memcpy","name":"Memcpy HtoD (Pageable -> Device)","pid":1,"tid":7,"ts":41,"dur":2,"args":{"device":1,"correlation":6,"bytes":4096}},
{"ph":"X","cat":"gpu_user_annotation","name":"step","pid":1,"tid":7,"ts":29,"dur":15},
{"ph":"X","cat":"cuda_sync","name":"Stream Sync","pid":1,"tid":7,"ts":44,"dur":1,"args":{"device":1}},
{"ph":"X","cat":"user_annotation","name":"step","pid":90,"tid":90,"ts":10,"dur":40,"args":{"job_name":"quarterly"}},
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":90,"tid":90,"ts":11,"dur":9,"args":{"External id":4,"Input Dims":[[2,3],[3,4]]}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":90,"tid":90,"ts":12,"dur":3,"args":{"correlation":5}},
{"ph":"X","cat":"cuda_runtime","name":"cudaMemcpyAsync","pid":90,"tid":90,"ts":21,"dur":3,"args":{"correlation":6}},
{"ph":"C","name":"queue","pid":90,"ts":15,"args":{"depth":2}},
{"ph":"M","name":"process_name","pid":90,"args":{"name":"python"}},
{"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","pid":"Spans","tid":"PyTorch Profiler","ts":1,"dur":900}
], "baseTimeNanoseconds": 1767225600000000000}"#;

pub const JAX: &str = r#"{"traceEvents": [
{"ph":"X","pid":1,"tid":13,"ts":20,"dur":5,"name":"fusion","args":{"correlation_id":"9","kernel_details":"regs:16 grid:3,1,1 block:128,1,1"}},
{"ph":"X","pid":1,"tid":13,"ts":26,"dur":1,"name":"MemcpyD2H","args":{"memcpy_details":"kind_src:device kind_dst:pinned size:8"}},
{"ph":"X","pid":1,"tid":99,"ts":19,"dur":9,"name":"jit_step"},
{"ph":"X","pid":7,"tid":1,"ts":10,"dur":2,"name":"cuLaunchKernel","args":{"correlation_id":"9"}},
{"ph":"M","pid":1,"name":"process_name","args":{"name":"/device:GPU:2"}},
{"ph":"M","pid":1,"tid":13,"name":"thread_name","args":{"name":"Stream #13(Compute)"}},
{"ph":"M","pid":1,"tid":99,"name":"thread_name","args":{"name":"XLA Modules"}},
{}]}"#;

pub const BEGIN_END: &str = r#"[{"ph":"B","name":"outer","ts":1},{"ph":"b","name":"io","cat":"x","id":"0x1","ts":2},
{"ph":"i","name":"tick","ts":3},{"ph":"E","ts":5},{"ph":"e","name":"io","cat":"x","id":"0x1","ts":7}]"#;

pub const NSYS_SCHEMA: &str = "
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'first'), (2, 'second'), (3, 'cudaLaunchKernel_v7000'),
    (4, 'cuLaunchKernel'), (5, 'pthread_mutex_lock'), (6, 'pthread_barrier_wait'), (7, 'API_KEY=hunter2');
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name TEXT, value TEXT);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Environment', 'API_KEY=hunter2');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, greenContextId, streamId, correlationId, globalPid, demangledName);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 150, 0, 0, 7, 1, 10 << 24, 1), (110, 160, 0, 0, 7, 1, 11 << 24, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, (10 << 24) + 10, 1, 3), (11, 21, (11 << 24) + 11, 1, 4);";

pub const NSYS_GPU_TRACE: &str = "Processing [run.sqlite] with [cuda_gpu_trace.py]...
Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,Bytes (MB),SrcMemKd,DstMemKd,Device,Strm,Name
100,50,1,,,,,,,,1.500,Pageable,Device,Test GPU (1),7,[CUDA memcpy Host-to-Device]
200,30,2,8,1,1,64,1,1,16,None,None,None,Test GPU (1),7,\"add(float *, int)\"
";

pub const NSYS_SUMMARY: &str = "Time (%),Total Time (us),Instances,Avg (us),Med (us),Name\n100.0,7.5,3,2.5,2.0,\"add(float *, int)\"\n";

pub const NCU_DETAILS: &str = r#"==PROF== Connected to process 4
the program's own "output, with a stray quote
"ID","Process ID","Kernel Name","Block Size","Grid Size","Section Name","Body Item Label","Metric Name","Metric Unit","Metric Value","Rule Name"
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Speed","","Duration","usecond","2.50",
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Speed","","Memory Throughput","%","40.00",
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Memory","","Memory Throughput","Gbyte/s","400.00",
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Own","","sm__sass_thread_inst_executed_op_ffma_pred_on.sum","inst","1,000",
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Own","","sm__sass_thread_inst_executed_op_fadd_pred_on.sum","inst","24",
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Own","","lts__t_bytes.sum","byte","n/a",
"0","4","scale","(64, 1, 1)","(8, 1, 1)","Speed","","","","","SOLBottleneck"
"#;

pub const NCU_SOURCE: &str = r##""File Path","/src/a.cu"
"Function Name","k(float *)"
"Line No","Source","Address","Source","# Samples","L1 Wavefronts Shared","L1 Wavefronts Shared Ideal","stall_mio"
"3","x = tile[i];","-","-","1200","64","2","900"
"","","0x7f00","      MOV R1, R2","200","0","0","0"
"","","...","...","-","-","-","-"
"","","0x7f10","      LDS R4, [R1]","1000","64","2","900"
"##;

pub const NCU_RAW: &str = r#""ID","Kernel Name","gpu__time_duration.sum","dram__bytes_read.sum","dram__bytes_write.sum","smsp__cycles_elapsed.avg","smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed","sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained","sm__cycles_elapsed.avg.per_second"
"","","us","Kbyte","byte","cycle","inst/cycle","inst/cycle","cycle/nsecond"
"0","axpy","1.5","2.0","48","3,000","2.5","64","2.0"
"1","axpy","1.25","2.0","48","3,000","2.5","64","2.0"
"#;

pub const SMI_QUERY: &str = "timestamp, index, driver_version, utilization.gpu [%], power.draw [W], clocks_event_reasons.active
2026/01/01 09:00:00.000, 0, 580.10, 80 %, 300.50 W, 0x0000000000000004
2026/01/01 09:00:01.000, 0, 580.10, [N/A], [Not Supported], 0x0000000000000000
2026/01/01 09:00:02.000, 0, 580.10, 10 %, 90.25 W, 0x0000000000000000
";

pub const SMI_DMON: &str = "# gpu   pwr    sm    fb\n# Idx     W     %    MB\n    0    70     -     2\n    1    80    55     4\n    0    71     9     2\n";

pub const SYNTHETIC_CUZK_LOG: &str = "starting the engine
TIMELINE,0,SYNTH_START,sector-9,partition=0
TIMELINE,40,SYNTH_END,sector-9,partition=0,synth_ms=40
TIMELINE,50,GPU_START,sector-9,worker=0,partition=0
CUZK_TIMING: set pool release threshold to MAX on gpu 0
CUZK_NTT_H: d_b_alloc=1ms ntt_kernels=20ms total=25ms
CUZK_TIMING: gpu_tid=0 ntt_msm_h_ms=26
CUZK_TIMING: gpu_tid=0 tail_msm_ms=4 gpu_total_ms=30
TIMELINE,85,GPU_START,sector-9,worker=0,partition=1
TIMELINE,90,GPU_END,sector-9,worker=0,partition=0,gpu_ms=40
CUZK_TIMING: gpu_tid=0 ntt_msm_h_ms=80
2026-01-01T00:00:01.5Z  INFO engine: FIN_TIMING finalizer partition \x1b[3mworker_id\x1b[0m\x1b[2m=\x1b[0m0 partition=Some(0) \x1b[3mfinish_ms\x1b[0m\x1b[2m=\x1b[0m7 total_ms=9
TIMELINE,190,GPU_END,sector-9,worker=0,partition=1,gpu_ms=105
TIMELINE,200,SYNTH_START,sector-10,kind=porep
";

pub const GOOGLE: &str = r#"{"context": {"executable": "C:\work\bench.exe"}, "benchmarks": [
{"name": "copy/8", "run_type": "iteration", "real_time": 2, "cpu_time": 1, "time_unit": "us", "bytes_per_second": 8e6},
{"name": "copy/8", "run_type": "iteration", "real_time": 3000, "cpu_time": 1, "time_unit": "ns", "rate": inf},
{"name": "copy/8_mean", "run_name": "copy/8", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 2.5, "time_unit": "us"},
{"name": "copy_BigO", "run_name": "copy", "run_type": "aggregate", "aggregate_name": "BigO", "big_o": "N"},
{"name": "odd", "real_time": -nan, "time_unit": "ns"},
{"name": "broken", "error_occurred": true, "error_message": "no GPU", "real_time": 0, "time_unit": "ns"}]}"#;

pub const NVBENCH: &str = r#"{"devices": [{"id": 0, "name": "Test GPU"}], "benchmarks": [{"name": "scan", "states": [
{"device": 0, "axis_values": [{"name": "N", "type": "int64", "value": "64"}], "is_skipped": false, "summaries": [
  {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.5"}]},
  {"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": "0.25"}]}]},
{"device": 0, "axis_values": null, "summaries": null, "is_skipped": true, "skip_reason": "too big"}]}]}"#;

pub const HYPERFINE: &str = r#"{"results": [
{"command": "prove", "times": [1.0, 2.0], "exit_codes": [0, 0], "parameters": {"threads": "1"}},
{"command": "prove", "times": [0.5], "exit_codes": [0], "parameters": {"threads": "8"}},
{"command": "crash", "times": [0.001], "exit_codes": [1]},
{"command": "crash", "times": [0.25], "exit_codes": [0]}]}"#;

pub const HYPERFINE_2: &str = r#"{"schema_version": 2, "results": [
{"command": "./prove -j 1", "name": "prove", "parameters": {"threads": {"value": "1"}}, "environment": {"KEY": "hunter2"},
 "measurements": [{"time_wall_clock": {"value": 1.0, "unit": "second"}, "exit_code": 0},
                  {"time_wall_clock": {"value": 2.0, "unit": "second"}, "exit_code": 0}],
 "summary": {"time_user": {"unit": "second", "mean": 0.5}}},
{"command": "crash", "measurements": [{"time_wall_clock": {"value": 0.001, "unit": "second"}, "exit_code": null}]}]}"#;

pub const CRITERION_SAMPLE: &str =
    r#"{"sampling_mode":"Linear","iters":[2.0,4.0],"times":[20.0,44.0]}"#;
pub const CRITERION_NAME: &str =
    r#"{"group_id":"fib","full_id":"fib/20","throughput":{"Bytes":64}}"#;

pub const JULIA: &str = r#"[{"Julia":"1.11","BenchmarkTools":"1.6"},[["BenchmarkGroup",{"data":{"lu":["BenchmarkGroup",{"data":{
"small":["Trial",{"times":[5.0,7.0]}],"large":["BenchmarkTools.TrialEstimate",{"time":90.0}],"count":3}}]}}]]]"#;

pub const PLAIN: &str = "name,time,unit\nntt,1.5,ms\nntt,1250,µs\nmsm,0.25,s\n";

pub const NCCL: &str = "# nccl-tests version 2.17.0 nccl-headers=22800 nccl-library=22803
# Collective test starting: all_gather_perf
#  Rank  0 Group  0 Pid     50 on     node-a device  0 [0000:18:00] Test GPU
#  Rank  1 Group  0 Pid     50 on     node-a device  1 [0000:2a:00] Test GPU
#  Rank  2 Group  0 Pid     60 on     node-b device  0 [0000:18:00] Test GPU
#  Rank  3 Group  0 Pid     60 on     node-b device  1 [0000:2a:00] Test GPU
#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   algbw   busbw  #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)             (us)  (GB/s)  (GB/s)
           0             0     float    none      -1     0.20    0.00    0.00       0     0.20    0.00    0.00       0
        1024            64     float    none      -1    20.00    0.05    0.04       0    16.00    0.06    0.05     N/A
     4000000        250000     float    none      -1   100.00   40.00   30.00       0    80.00   50.00   37.50       0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 11.265
";

pub const NVBANDWIDTH: &str = "nvbandwidth Version: v0.7
Driver Version: 570.10
node-a
Device 0: Test GPU (00000000:18:00)
Device 1: Test GPU (00000000:2a:00)

Running device_to_device_memcpy_read_ce.
memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0       N/A    250.00
 1    200.00       N/A

SUM device_to_device_memcpy_read_ce 450.00
COEFFICIENT_OF_VARIATION device_to_device_memcpy_read_ce 0.11

Waived:
Waived all_to_one_write_ce: too few GPUs
Running host_device_latency_sm.
memory latency SM CPU(row) <-> GPU(column) (ns)
           0         1
 0    600.50    700.00

SUM host_device_latency_sm 1300.50
";

pub const NVBANDWIDTH_JSON: &str = r#"{"nvbandwidth": {"git_version": "v0.7", "version": "v0.7", "Driver Version": "570.10",
"GPU Device list": ["0: Test GPU (00000000:18:00): (node-a)", "1: Test GPU (00000000:2a:00): (node-a)"], "testcases": [
{"name": "device_to_device_memcpy_read_ce", "status": "Passed", "sum": 450.0, "bandwidth_matrix": [["N/A", "250"], ["200", "N/A"]],
 "bandwidth_description": "memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)"},
{"name": "all_to_one_write_ce", "status": "Waived", "waiver_reason": "too few GPUs"},
{"name": "host_device_latency_sm", "status": "Passed", "sum": 1300.5, "bandwidth_matrix": [["600.5", "700"]],
 "bandwidth_description": "memory latency SM CPU(row) <-> GPU(column) (ns)"}]}}"#;

pub const ROCPROF: &str = r#"{"rocprofiler-sdk-tool": [{"metadata": {"pid": 40, "node": {"hostname": "node-a"}, "command": ["train", "hunter2"]},
"agents": [{"id": {"handle": 7}, "type": 1}, {"id": {"handle": 9}, "type": 2, "logical_node_type_id": 3, "product_name": "Test GPU", "cu_count": 8}],
"strings": {"buffer_records": [{"operations": ["hipMemcpyAsync", "hipLaunchKernel"]}, {"operations": ["roctxMarkA", "roctxThreadRangeA"]}],
 "marker_api": [{"key": 1, "value": "step"}]},
"kernel_symbols": [{"kernel_id": 5, "kernel_name": "_Z4axpyPf.kd", "formatted_kernel_name": "axpy(float*)"}],
"callback_records": {"counter_collection": [{}]},
"buffer_records": {"kernel_dispatch": [{"correlation_id": {"internal": 3}, "start_timestamp": 150, "end_timestamp": 190, "stream_id": {"handle": 2},
  "dispatch_info": {"agent_id": {"handle": 9}, "queue_id": {"handle": 1}, "kernel_id": 5, "group_segment_size": 64,
   "workgroup_size": {"x": 256, "y": 1, "z": 1}, "grid_size": {"x": 1000, "y": 2, "z": 1}}}],
 "memory_copy": [{"correlation_id": {"internal": 2}, "start_timestamp": 125, "end_timestamp": 145, "src_agent_id": {"handle": 7}, "dst_agent_id": {"handle": 9}, "bytes": 4096}],
 "hip_api": [{"kind": 0, "operation": 0, "thread_id": 40, "correlation_id": {"internal": 2}, "start_timestamp": 110, "end_timestamp": 120},
  {"kind": 0, "operation": 1, "thread_id": 40, "correlation_id": {"internal": 3}, "start_timestamp": 130, "end_timestamp": 140}],
 "marker_api": [{"kind": 1, "operation": 1, "thread_id": 40, "correlation_id": {"internal": 1}, "start_timestamp": 100, "end_timestamp": 200}]}}]}"#;

pub const DCGMI: &str = "#Entity   GPUTL   DVNAM        TENSO   FBUSD   PCIRX   TOTEC   POWER
ID                                              MB/     mJ      W
GPU 0     80      Test GPU 1   0.250   2       5000    7       400.500
GPU-I 0   N/A     N/A          0.100   1       N/A     N/A     N/A
GPU 3     5       Test GPU 1   N/A     0       10      7       70.250
GPU 0     60      Test GPU 1   0.500   2       5000    9       300.000
GPU 3     0       Test GPU 1   N/A     0       10      8       70.000
";

pub const PYTEST: &str = r#"{"machine_info": {"node": "node-a", "python_version": "3.12.1", "cpu": {"brand_raw": "Test CPU", "count": 4}}, "benchmarks": [
{"fullname": "t/test_a.py::test_mm[64-a::b]", "params": {"n": 64, "mode": "a::b"}, "param": "64-a::b", "extra_info": {"flops": 500, "tiles": 2},
 "stats": {"median": 0.5, "data": [0.25, 0.5, 1.0]}},
{"fullname": "t/test_a.py::TestK::test_f[len]", "params": {"f": "UNSERIALIZABLE[<built-in function len>]"}, "param": "len", "stats": {"median": 0.125}},
{"fullname": "t/test_a.py::test_same", "params": null, "stats": {"median": 1}},
{"fullname": "t/test_b.py::test_same", "params": null, "stats": {"median": 2}}], "datetime": "1970-01-01T00:00:02.5"}"#;

pub const GO: &str = "goos: linux
pkg: example.com/prover
cpu: Test CPU
BenchmarkMSM/size=64/fast-8 \t     100\t       200.0 ns/op\t 320.00 MB/s\t   3.500 proofs/op\t      96 B/op\t       2 allocs/op
BenchmarkMSM/size=64/fast-8 \t     100\t       400.0 ns/op\t 160.00 MB/s\t   3.500 proofs/op\t      96 B/op\t       2 allocs/op
BenchmarkProve-8            \tcompiling 12 constraints
Benchmark setup took 7 ms
       3\t   1500000 ns/op
PASS
ok  \texample.com/prover\t1.5s
";

pub const GROMACS: &str = "   :-) GROMACS - gmx mdrun, 2025.1 (-:
Command line:
  gmx mdrun -deffnm hunter2
GROMACS version:     2025.1
    #0: NVIDIA Idle GPU, compute cap.: 9.0, ECC: yes, stat: compatible
    #1: NVIDIA Test GPU, compute cap.: 9.0, ECC: yes, stat: compatible
  PP:1,PP:1,PME:1
Started mdrun on rank 0 Thu Jan  1 09:00:00 2026
 Average load imbalance: 25.0%.
 Part of the total run time spent waiting due to load imbalance: 6.0%.
 Average PME mesh/force load: 0.500
 Part of the total run time spent waiting due to PP/PME imbalance: 12.5 %

      R E A L   C Y C L E   A N D   T I M E   A C C O U N T I N G

 Activity:              Num   Num      Call    Wall time         Giga-Cycles
                        Ranks Threads  Count      (s)         total sum    %
--------------------------------------------------------------------------------
 DD comm. load             2    4          2       0.000          0.001   0.0
 Force                     2    4       1001       5.000        100.000  41.7
 PME GPU mesh *            1    4       1001       4.000         40.000  16.7
 Wait GPU state copy       2    4       1001       2.000         40.000  16.7
 Rest                                              1.000         20.000   8.3
--------------------------------------------------------------------------------
 Total                                             8.000        240.000 100.0
--------------------------------------------------------------------------------
(*) A note.
--------------------------------------------------------------------------------
 Breakdown of PME mesh activities
--------------------------------------------------------------------------------
 Wait PME GPU gather       1    4       1001       3.000         30.000  12.5
--------------------------------------------------------------------------------

               Core t (s)   Wall t (s)        (%)
       Time:       96.000        8.000     1200.0
                 (ns/day)    (hour/ns)
Performance:       21.600        1.111
";

pub const OWN_TABLE: &str = "kernel,n,run,min_ms,median_ms,gflops,correct
gemm,512,1,1.0,1.5,80.25,yes
gemm,512,2,1.25,2.5,70.5,yes
gemm,1024,1,7.5,8,91.5,no
";

/// The bytes of a database that `sql` builds.
pub fn database(sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    let connection = rusqlite::Connection::open(file.path()).expect("a new database");
    let set_up = format!("PRAGMA page_size = 512; PRAGMA synchronous = OFF; {sql}");
    connection.execute_batch(&set_up).expect("valid SQL");
    std::fs::read(file.path()).expect("the database's file")
}
