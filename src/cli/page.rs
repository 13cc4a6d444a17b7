//! `slowstep page`. The wheel installs the page as `share/slowstep/slowstep.html`, beside the command's `bin`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use slowstep::Language;

use crate::console::{Failure, print, tell};

pub const NAME: &str = "slowstep.html";
/// What `site/assemble.js` writes into the offline page, and into nothing else.
const MARK: &str = r#"<script type="application/gzip" data-asset="page_bg.wasm">"#;

pub fn run(out: &Path, language: Language) -> Result<(), Failure> {
    let source = installed().map_err(|error| Failure::reading(NAME.as_ref(), &error, language))?;
    let page = fs::read_to_string(&source)
        .ok()
        .filter(|page| page.contains(MARK) && page.trim_end().ends_with("</html>"));
    let page = page.ok_or_else(|| absent(&source, language))?;
    if out == Path::new("-") {
        return print(page, language);
    }
    let file = if out.is_dir() { out.join(NAME) } else { out.to_owned() };
    let shown = file.display();
    if file.is_file()
        && !fs::read_to_string(&file).is_ok_and(|earlier| earlier.is_empty() || earlier.contains(MARK))
    {
        return Err(Failure::new(
            language,
            format!(
                "nothing was written: {shown} is in the way, and is not an earlier offline page. Choose another --out."
            ),
            format!("未写入任何文件：{shown} 已存在，且不是先前的离线页面。请换一个 --out。"),
        ));
    }
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, page));
    written.map_err(|error| Failure::writing(&file, &error, language))?;
    tell(&[match language {
        Language::Zh => format!("已写入 {shown}。用浏览器打开即可，无需联网。"),
        _ => format!("wrote {shown}. Open it in a browser; it needs no network."),
    }]);
    Ok(())
}

fn installed() -> io::Result<PathBuf> {
    let command = fs::canonicalize(env::current_exe()?)?;
    Ok(command.ancestors().nth(2).unwrap_or(&command).join("share/slowstep").join(NAME))
}

fn absent(source: &Path, language: Language) -> Failure {
    let source = source.display();
    Failure::new(
        language,
        format!(
            "this installation has no offline page: {source} is missing or damaged. A build from git or by cargo \
             leaves the page out. Install a release's wheel, download {NAME} from a release or a hosted site, or run \
             `./dev build` in a checkout, which makes dist/{NAME}."
        ),
        format!(
            "此安装不含离线页面：{source} 不存在或已损坏。从 git 或用 cargo 构建时不会生成该页面。\
             请安装发布版的 wheel，从发布页或已部署的站点下载 {NAME}，或在源码目录运行 `./dev build` 生成 dist/{NAME}。"
        ),
    )
}
