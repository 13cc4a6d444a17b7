//! Compiles the page's messages, with the same checks as the core's.

#[path = "../build/catalog.rs"]
mod catalog;

fn main() {
    catalog::compile("text");
}
