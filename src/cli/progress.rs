//! The progress bar.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressStyle};
use slowstep::report::Report;
use slowstep::{Language, Observer, Progress, Stage};

pub struct Bar {
    bar: ProgressBar,
    language: Language,
}

impl Bar {
    pub fn on_terminal(language: Language) -> Option<Self> {
        let style =
            ProgressStyle::with_template("{prefix:>20} [{bar:30}] {bytes}/{total_bytes}  {wide_msg}").ok()?;
        let bar = || ProgressBar::new(0).with_style(style.progress_chars("=> "));
        io::stderr().is_terminal().then(|| Self { bar: bar(), language })
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Bar {
    fn progress(&self, progress: Progress) {
        let (english, chinese) = match progress.stage {
            Stage::Recognising => ("Recognising files", "识别文件"),
            Stage::Summaries => ("Reading summaries", "读取汇总"),
            Stage::Counters => ("Reading counters", "读取计数器"),
            Stage::Diagnosing => ("Running the rules", "执行规则"),
            _ => ("Reading events", "读取事件"),
        };
        self.bar.set_prefix(if self.language == Language::Zh { chinese } else { english });
        self.bar.set_length(progress.total_bytes);
        self.bar.set_position(progress.done_bytes);
    }

    fn revision(&self, report: &Report) {
        let so_far = report.findings.first().map(|finding| finding.title.replace(char::is_control, " "));
        self.bar.set_message(so_far.unwrap_or_default());
    }
}
