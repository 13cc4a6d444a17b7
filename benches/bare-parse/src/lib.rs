//! The benchmark's floors. Each function runs in a Web Worker and returns the milliseconds that it took.

use std::borrow::Cow;
use std::hint::black_box;
use std::io::{self, BufReader, Read};

use flate2::bufread::GzDecoder;
use js_sys::{Date, Uint8Array};
use rusqlite::{Connection, MAIN_DB};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

const BLOCK_BYTES: usize = 4 << 20;

struct BlobReader {
    blob: Blob,
    offset: f64,
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.offset + buffer.len().min(BLOCK_BYTES) as f64;
        let slice = self.blob.slice_with_f64_and_f64(self.offset, end);
        let bytes = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        let bytes = Uint8Array::new(&bytes.map_err(|error| io::Error::other(format!("{error:?}")))?.into());
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        self.offset += count as f64;
        Ok(count)
    }
}

fn reader(blob: Blob) -> BufReader<BlobReader> {
    BufReader::with_capacity(BLOCK_BYTES, BlobReader { blob, offset: 0.0 })
}

/// Splits every row and converts every field that is a number.
#[wasm_bindgen]
pub fn csv(file: Blob) -> Result<f64, JsError> {
    let start = Date::now();
    let mut rows = csv::Reader::from_reader(reader(file));
    let mut row = csv::ByteRecord::new();
    while rows.read_byte_record(&mut row)? {
        for field in &row {
            black_box(fast_float2::parse::<f64, _>(field.trim_ascii()).ok());
        }
    }
    Ok(Date::now() - start)
}

/// Fetches every value of the two kernel tables. The database is copied into memory first, off the clock.
#[wasm_bindgen]
pub fn database(file: Blob) -> Result<f64, JsError> {
    let mut connection = Connection::open_in_memory()?;
    let size = file.size() as usize;
    connection.deserialize_read_exact(MAIN_DB, reader(file), size, true)?;
    let start = Date::now();
    for table in ["TASK", "COMPUTE_TASK_INFO"] {
        let mut statement = connection.prepare(&format!("SELECT * FROM {table}"))?;
        let columns = statement.column_count();
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            for column in 0..columns {
                black_box(row.get_ref(column)?);
            }
        }
    }
    Ok(Date::now() - start)
}

#[derive(Deserialize)]
struct Trace<'a> {
    #[serde(borrow, rename = "traceEvents")]
    events: Vec<Event<'a>>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow, default)]
    cat: Cow<'a, str>,
    ts: Option<f64>,
    dur: Option<f64>,
}

/// Gunzips, and takes each event's name, category, start and duration. Arguments are skipped.
#[wasm_bindgen]
pub fn trace(file: Blob) -> Result<f64, JsError> {
    let start = Date::now();
    let mut text = Vec::new();
    GzDecoder::new(reader(file)).read_to_end(&mut text)?;
    for Event { name, cat, ts, dur } in serde_json::from_slice::<Trace>(&text)?.events {
        black_box((name, cat, ts, dur));
    }
    Ok(Date::now() - start)
}
