//! The devices of this host.

use ridgeline_cuda::{DeviceInfo, Library, Nvrtc};
use ridgeline_model::text::hex;
use ridgeline_model::{Config, Device, DeviceChoice, DeviceKind, Host};
use sha2::{Digest, Sha256};

use crate::host;

/// What this host can run on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inventory {
    /// The GPUs in CUDA's order, then the CPU.
    pub devices: Vec<Device>,
    /// What is missing, what that turns off and how to get it.
    pub warnings: Vec<String>,
}

impl Inventory {
    /// The first device of one of `kinds` that will do for a config, and the further ones that its
    /// `count` asks for. The error says what it needs and what there is.
    pub fn choose(
        &self,
        config: &Config,
        kinds: &[DeviceKind],
    ) -> Result<(Device, Vec<Device>), String> {
        let requires = &config.requires;
        let suits = |device: &&Device| {
            config.device.admits(device)
                && kinds.contains(&device.kind)
                && (device.kind == DeviceKind::Cuda || !requires.need_gpu())
                && requires.card_admits(device)
                && requires.uuid_admits(device)
                && requires.memory_admits(device)
        };
        let mut chosen: Vec<Device> =
            self.devices.iter().filter(suits).take(requires.devices()).cloned().collect();
        if chosen.len() == requires.devices() {
            return Ok((chosen.remove(0), chosen));
        }
        let wanted = match config.device {
            DeviceChoice::Auto => requires.cards(),
            named if requires.need_gpu() => format!("{} as `{named}`", requires.cards()),
            named => format!("the device `{named}`"),
        };
        let here = self.devices.iter().map(|it| format!("{} ({})", it.choice(), it.name));
        let here = here.collect::<Vec<_>>().join(", ");
        let message = format!("this config needs {wanted}, and this machine has {here}.");
        Err([&[message], &self.warnings[..]].concat().join(" "))
    }
}

/// Finds this host's devices. There is always the CPU.
pub fn list() -> Inventory {
    let mut warnings = Vec::new();
    let gpus = ridgeline_cuda::devices().unwrap_or_else(|error| {
        warnings.push(format!("No GPU can be used: {error}."));
        Vec::new()
    });
    warnings.extend(gpus.iter().filter_map(|gpu| {
        let error = Nvrtc::for_card(gpu.capability).err()?;
        Some(format!("No built-in workload can run on the {}: {error}.", gpu.name))
    }));
    warnings.dedup();
    if !gpus.is_empty()
        && let Err(error) = Library::Nvml.load()
    {
        warnings.push(format!("There is no GPU telemetry: {error}."));
    }
    let cpu = cpu(&host::host());
    let devices = gpus.into_iter().map(gpu).chain([cpu]).collect();
    Inventory { devices, warnings }
}

fn gpu(info: DeviceInfo) -> Device {
    Device {
        kind: DeviceKind::Cuda,
        ordinal: info.ordinal,
        name: info.name,
        uuid: info.uuid,
        memory_bytes: Some(info.memory_bytes),
    }
}

/// The share of a CPU that a process may use is part of its identity, since the roofs differ. So is
/// a debug build, whose roofs are lower.
fn cpu(host: &Host) -> Device {
    let allowed = host.affinity.as_ref().map(Vec::len);
    let identity = format!("{:?}", (&host.name, &host.cpu, allowed, host.cpu_quota));
    let digest = Sha256::digest(identity + if cfg!(debug_assertions) { "debug" } else { "" });
    Device {
        kind: DeviceKind::Cpu,
        ordinal: 0,
        name: host.cpu.clone().unwrap_or_else(|| "CPU".to_owned()),
        uuid: format!("CPU-{}", hex(&digest[..16])),
        memory_bytes: host.memory_bytes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cpu_keeps_its_id_until_it_is_given_other_cores() {
        let with = |cores: &[u32]| {
            let affinity = Some(cores.to_vec());
            cpu(&Host { affinity, ..Host::default() }).uuid
        };
        assert_eq!(with(&[0, 1]), with(&[2, 3]));
        assert_ne!(with(&[0, 1]), with(&[0]));
    }
}
