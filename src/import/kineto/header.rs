//! The keys of a trace beside its events: devices, process groups and the clock's base.

use crate::import::gpu::recording::{Header, ranks};
use crate::model::{Device, Group, MOST_RANKS};
use crate::source::Json;

pub(super) fn read(header: &mut Header, key: &str, value: Json) {
    match key {
        "deviceProperties" | "computeProperties" => header.devices = value.items().map(device).collect(),
        "distributedInfo" => {
            header.world_size = number(value, "world_size").filter(|&size| size <= MOST_RANKS);
            header.groups =
                value.get("pg_config").into_iter().flat_map(Json::items).filter_map(group).collect();
        }
        "host_name" => header.host_name = text(Some(value)),
        "baseTimeNanoseconds" => header.base_time = value.as_i64(),
        _ => {}
    }
}

fn number<T: TryFrom<i64>>(object: Json, key: &str) -> Option<T> {
    T::try_from(object.get(key)?.as_i64()?).ok()
}

fn text(value: Option<Json>) -> Option<String> {
    value?.as_str().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn device(properties: Json) -> Device {
    Device {
        name: text(properties.get("name")),
        index: number(properties, "id"),
        matrix_cores: number(properties, "numSms"),
        memory_bytes: number(properties, "totalGlobalMem"),
        architecture: number(properties, "computeMajor").zip(number(properties, "computeMinor")),
        warp_size: number(properties, "warpSize"),
        ..Device::default()
    }
}

fn group(config: Json) -> Option<Group> {
    let name = config.get("pg_name")?;
    Some(Group {
        key: text(Some(name)).unwrap_or_else(|| name.raw().to_owned()),
        label: text(config.get("pg_desc")).filter(|label| label != "undefined"),
        members: config.get("ranks").and_then(ranks).unwrap_or_default(),
        size: number(config, "pg_size").filter(|&size| size <= MOST_RANKS),
        ..Group::default()
    })
}
