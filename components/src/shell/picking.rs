//! Turns a drop or a choice in a file input into files with their relative paths.

use std::collections::BTreeMap;

use js_sys::{Array, AsyncIterator, Function, IteratorNext, Promise, Reflect};
use leptos::prelude::window;
use slowstep_worker::PickedFile;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, DataTransferItem, File, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlInputElement,
};

use crate::failure::Failure;

// The File System API, which only Chromium offers for a drop.
#[wasm_bindgen]
extern "C" {
    type Item;
    #[wasm_bindgen(method, catch, js_name = getAsFileSystemHandle)]
    fn handle(this: &Item) -> Result<Promise, JsValue>;

    type Handle;
    #[wasm_bindgen(method, getter)]
    fn kind(this: &Handle) -> String;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Handle) -> String;
    #[wasm_bindgen(method, catch)]
    fn values(this: &Handle) -> Result<AsyncIterator, JsValue>;
    #[wasm_bindgen(method, js_name = getFile)]
    fn file(this: &Handle) -> Promise;
}

/// Takes the files out of `input`, so that choosing the same ones again counts as a change.
pub(super) fn take_chosen(input: &HtmlInputElement) -> Vec<PickedFile> {
    let picked = |file: File| {
        let in_folder =
            Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        let path = in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name());
        (path.clone(), vec![PickedFile { path, file }])
    };
    let list = input.files();
    let files = list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let files = files.map(picked).collect();
    input.set_value("");
    kept_apart(files)
}

/// Files or folders of one name, picked together from a search, each go into a numbered folder.
fn kept_apart(roots: Vec<(String, Vec<PickedFile>)>) -> Vec<PickedFile> {
    let mut counts = BTreeMap::<String, usize>::new();
    roots.iter().for_each(|(name, _)| *counts.entry(name.clone()).or_default() += 1);
    let mut all = Vec::new();
    for (index, (name, mut files)) in roots.into_iter().enumerate() {
        if counts[&name] > 1 {
            files.iter_mut().for_each(|file| file.path.insert_str(0, &format!("({})/", index + 1)));
        }
        all.extend(files);
    }
    all
}

/// One dropped file or folder.
enum Root {
    File(File),
    Entry(FileSystemEntry),
    Handle(String, Promise),
}

fn root(item: DataTransferItem) -> Option<Root> {
    let Some(folder) = item.webkit_get_as_entry().ok().flatten().filter(FileSystemEntry::is_directory) else {
        return item.get_as_file().ok()?.map(Root::File);
    };
    // On a page opened from disk, Chromium hands out entries that it then refuses to read.
    let is_on_disk = window().location().protocol().is_ok_and(|protocol| protocol == "file:");
    Some(match is_on_disk.then(|| item.unchecked_ref::<Item>().handle()) {
        Some(Ok(handle)) => Root::Handle(folder.name(), handle),
        _ => Root::Entry(folder),
    })
}

/// The files of a drop, folders walked. The browser empties `transfer` when the event ends, so it is read at once.
pub(super) fn dropped(
    transfer: &DataTransfer,
) -> impl Future<Output = Result<Vec<PickedFile>, Failure>> + use<> {
    let items = transfer.items();
    let roots: Vec<_> = (0..items.length()).filter_map(|index| root(items.get(index)?)).collect();
    async move {
        let mut listed = Vec::new();
        for root in roots {
            let (name, files) = match root {
                Root::File(file) => (file.name(), Ok(vec![PickedFile { path: file.name(), file }])),
                Root::Entry(folder) => (folder.name(), walk(vec![folder]).await),
                Root::Handle(name, handle) => (name.clone(), walk_handle(name, handle).await),
            };
            listed.push((name, files.map_err(Failure::Unreadable)?));
        }
        Ok(kept_apart(listed))
    }
}

/// As [`walk`] does.
async fn walk_handle(name: String, handle: Promise) -> Result<Vec<PickedFile>, String> {
    let handle = JsFuture::from(handle).await.map_err(|_| name.clone())?;
    let (mut folders, mut asked) = (vec![(name, handle.unchecked_into::<Handle>())], Vec::new());
    while let Some((path, folder)) = folders.pop() {
        for child in children(&folder).await.map_err(|_| path.clone())? {
            let path = format!("{path}/{}", child.name());
            if child.kind() == "file" {
                asked.push((path, JsFuture::from(child.file())));
            } else {
                folders.push((path, child));
            }
        }
    }
    received(asked).await
}

async fn children(folder: &Handle) -> Result<Vec<Handle>, JsValue> {
    let (iterator, mut children) = (folder.values()?, Vec::new());
    loop {
        let next: IteratorNext = JsFuture::from(iterator.next()?).await?.unchecked_into();
        if next.done() {
            return Ok(children);
        }
        children.push(next.value().unchecked_into());
    }
}

/// Files are asked for together: a cluster's folder holds thousands, and each answer is a round trip.
async fn received(asked: Vec<(String, JsFuture)>) -> Result<Vec<PickedFile>, String> {
    let mut files = Vec::new();
    for (path, answer) in asked {
        let Ok(file) = answer.await else { return Err(path) };
        files.push(PickedFile { path, file: file.unchecked_into() });
    }
    Ok(files)
}

/// Fails with the path that could not be read: analysing the rest in silence could blame the wrong rank.
async fn walk(mut level: Vec<FileSystemEntry>) -> Result<Vec<PickedFile>, String> {
    let mut files = Vec::new();
    while !level.is_empty() {
        let (plain, folders): (Vec<_>, Vec<_>) = level.drain(..).partition(FileSystemEntry::is_file);
        let asked = plain.iter().map(|entry| (path_of(entry), file_of(entry.unchecked_ref())));
        files.extend(received(asked.collect()).await?);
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
