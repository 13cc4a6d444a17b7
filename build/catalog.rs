//! Turns a folder of TOML message files into a sorted Rust table, refusing an incomplete translation.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Messages = BTreeMap<String, (String, String)>;

/// Writes `catalog.rs` to `OUT_DIR`: an array of `(key, English, Chinese)`, sorted by key.
pub fn compile(folder: &str) {
    println!("cargo::rerun-if-changed={folder}");
    let mut messages = Messages::new();
    for file in toml_files(Path::new(folder)) {
        let source = fs::read_to_string(&file).expect("a readable catalog file");
        let parsed = source.parse::<toml::Table>().map_err(|error| error.to_string());
        if let Err(problem) = parsed.and_then(|table| collect("", &table, &mut messages)) {
            panic!("{}: {problem}", file.display());
        }
    }
    let mut code = String::from("[\n");
    for (key, (en, zh)) in &messages {
        writeln!(code, "({key:?}, {en:?}, {zh:?}),").expect("writing to a string");
    }
    code.push(']');
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("catalog.rs"), code).expect("a writable OUT_DIR");
}

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the catalog folder");
    let paths = entries.map(|entry| entry.expect("a catalog entry").path());
    paths
        .flat_map(|path| if path.is_dir() { toml_files(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
        .collect()
}

fn collect(key: &str, table: &toml::Table, messages: &mut Messages) -> Result<(), String> {
    let translation = |language| table.get(language).and_then(toml::Value::as_str);
    match (translation("en"), translation("zh")) {
        (None, None) => {}
        (Some(en), Some(zh)) if !zh.is_empty() => {
            if placeholders(en) != placeholders(zh) {
                return Err(format!("`{key}` has different placeholders in its two languages"));
            }
            if messages.insert(key.to_owned(), (en.to_owned(), zh.to_owned())).is_some() {
                return Err(format!("`{key}` is defined twice"));
            }
        }
        _ => return Err(format!("`{key}` needs both `en` and `zh`")),
    }
    for (name, value) in table {
        let inner_key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
        match value.as_table() {
            Some(inner) => collect(&inner_key, inner, messages)?,
            None if name == "en" || name == "zh" => {}
            None => return Err(format!("`{inner_key}` needs both `en` and `zh`")),
        }
    }
    Ok(())
}

/// The arguments that a template prints. Plural choices are left out: Chinese has none.
fn placeholders(template: &str) -> BTreeSet<&str> {
    let inside_braces = template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    inside_braces.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).collect()
}
