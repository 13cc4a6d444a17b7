//! Compiles the message catalog into the library.

mod catalog;

fn main() {
    catalog::compile("src/text/catalog");
}
