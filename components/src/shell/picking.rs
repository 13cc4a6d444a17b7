//! Turns a drop or a choice in a file input into files with their relative paths.

use js_sys::{Array, Function, Promise, Reflect};
use slowstep_worker::PickedFile;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlInputElement,
};

/// Takes the files out of `input`, so that choosing the same ones again counts as a change.
pub(super) fn take_chosen(input: &HtmlInputElement) -> Vec<PickedFile> {
    let files = listed(input.files());
    input.set_value("");
    files
}

fn listed(list: Option<FileList>) -> Vec<PickedFile> {
    let Some(list) = list else { return Vec::new() };
    let picked = |file: File| {
        let in_folder =
            Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        PickedFile { path: in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file }
    };
    (0..list.length()).filter_map(|index| list.get(index)).map(picked).collect()
}

/// The files of a drop, folders walked. The browser empties `transfer` when the event ends, so it is read at once.
pub(super) fn dropped(
    transfer: &DataTransfer,
) -> impl Future<Output = Result<Vec<PickedFile>, String>> + use<> {
    let items = transfer.items();
    let roots: Vec<_> =
        (0..items.length()).filter_map(|i| items.get(i)?.webkit_get_as_entry().ok()?).collect();
    let loose = listed(transfer.files());
    async move { if roots.is_empty() { Ok(loose) } else { walk(roots).await } }
}

/// Fails with the path that could not be read: analysing the rest in silence could blame the wrong rank.
async fn walk(mut level: Vec<FileSystemEntry>) -> Result<Vec<PickedFile>, String> {
    let mut files = Vec::new();
    while !level.is_empty() {
        let (plain, folders): (Vec<_>, Vec<_>) = level.drain(..).partition(FileSystemEntry::is_file);
        // Asked for together: a cluster's folder holds thousands of files, and each answer is a round trip.
        let asked: Vec<_> =
            plain.iter().map(|entry| (path_of(entry), file_of(entry.unchecked_ref()))).collect();
        for (path, answer) in asked {
            let Ok(file) = answer.await else { return Err(path) };
            files.push(PickedFile { path, file: file.unchecked_into() });
        }
        for folder in folders {
            list_folder(folder.unchecked_ref(), &mut level).await.map_err(|_| path_of(&folder))?;
        }
    }
    Ok(files)
}

fn path_of(entry: &FileSystemEntry) -> String {
    entry.full_path().trim_start_matches('/').to_owned()
}

fn file_of(entry: &FileSystemFileEntry) -> JsFuture {
    promised(|resolve, reject| entry.file_with_callback_and_callback(resolve, reject))
}

/// A reader hands out about a hundred entries at a time, and an empty batch at the end.
async fn list_folder(
    folder: &FileSystemDirectoryEntry,
    entries: &mut Vec<FileSystemEntry>,
) -> Result<(), JsValue> {
    let reader = folder.create_reader();
    loop {
        let batch = promised(|resolve, reject| {
            if let Err(error) = reader.read_entries_with_callback_and_callback(resolve, reject) {
                let _ = reject.call1(&JsValue::NULL, &error);
            }
        });
        let batch: Array = batch.await?.unchecked_into();
        if batch.length() == 0 {
            return Ok(());
        }
        entries.extend(batch.iter().map(JsCast::unchecked_into));
    }
}

fn promised(mut call: impl FnMut(&Function, &Function)) -> JsFuture {
    Promise::new(&mut |resolve, reject| call(&resolve, &reject)).into()
}
