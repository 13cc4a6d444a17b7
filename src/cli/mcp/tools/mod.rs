//! The table of tools. A tool is the struct of its arguments, whose doc comments are what the model reads.

mod advisor;
mod compare;
mod csv_file;
mod diagnose;
mod explain;
mod operators;
mod profiler_config;
mod sql;
mod tables;
mod what_if;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::answer::Answer;
use super::context::Context;
use super::refusal::Refusal;

trait Tool: DeserializeOwned + JsonSchema {
    const WRITES: bool = false;

    fn answer(self, context: &mut Context) -> Answer;
}

pub static TOOLS: [Entry; 13] = [
    Entry::of::<diagnose::Diagnose>("diagnose"),
    Entry::of::<operators::Operators>("operators"),
    Entry::of::<what_if::WhatIf>("what_if"),
    Entry::of::<compare::Compare>("compare"),
    Entry::of::<explain::Explain>("explain"),
    Entry::of::<sql::Sql>("sql"),
    // These stand in for msprof-mcp's, under its names and arguments.
    Entry::of::<profiler_config::ProfilerConfig>("get_profiler_config"),
    Entry::of::<tables::KernelDetails>("analyze_kernel_details"),
    Entry::of::<tables::OpStatistic>("analyze_op_statistic"),
    Entry::of::<tables::OperatorDetails>("get_operator_details"),
    Entry::of::<sql::ExecuteSql>("execute_sql"),
    Entry::of::<csv_file::ExecuteSqlToCsv>("execute_sql_to_csv"),
    Entry::of::<advisor::Advisor>("msprof_analyze_advisor"),
];

pub struct Entry {
    pub name: &'static str,
    writes: bool,
    schema: fn() -> JsonObject,
    answer: fn(JsonObject, &mut Context) -> Answer,
}

impl Entry {
    const fn of<T: Tool>(name: &'static str) -> Self {
        Self {
            name,
            writes: T::WRITES,
            schema: schema::<T>,
            answer: |given, context| parse::<T>(given)?.answer(context),
        }
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let mut schema = (self.schema)();
        let description = schema.shift_remove("description").unwrap_or_default();
        let hints = ToolAnnotations::new().read_only(!self.writes).destructive(false).open_world(false);
        rmcp::model::Tool::new(self.name, description.as_str().unwrap_or_default().to_owned(), schema)
            .annotate(hints)
    }

    /// The answer, or else the refusal.
    pub fn call(&self, arguments: JsonObject, context: &mut Context) -> Result<Json, Json> {
        let answer = catch_unwind(AssertUnwindSafe(|| (self.answer)(arguments, context))).unwrap_or_else(|_| {
            // They may be half changed.
            context.close_inputs();
            Err(Refusal::new(
                "UNEXPECTED_ERROR",
                "This call failed on a bug in Slowstep. The server goes on, and its standard error has the details.",
                "此调用因 Slowstep 的缺陷而失败。服务仍在运行，详情见其标准错误输出。",
            ))
        });
        answer.map_err(|refusal| refusal.json(&mut context.redaction))
    }
}

/// Without references, nulls and formats, which some models' APIs refuse.
fn schema<T: JsonSchema>() -> JsonObject {
    let simplify = |schema: &mut Schema| {
        let Some(keywords) = schema.as_object_mut() else { return };
        keywords
            .retain(|key, value| !matches!(key.as_str(), "format" | "title" | "$schema") && !value.is_null());
        if let Some(Json::Array(kinds)) = keywords.get_mut("type") {
            keywords["type"] = kinds.swap_remove(0);
        }
        if let Some(Json::Array(forms)) = keywords.get_mut("anyOf") {
            forms.retain(|form| form["type"] != "null");
        }
        if let Some(Json::String(description)) = keywords.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema =
        settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>();
    schema.as_object().cloned().unwrap_or_default()
}

/// A null is an argument left out. A misspelt name is refused, since the answer would be to another question.
fn parse<T: Tool>(mut given: JsonObject) -> Result<T, Refusal> {
    given.retain(|_, value| !value.is_null());
    let schema = schema::<T>();
    let known =
        Vec::from_iter(schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
    let parsed = match given.keys().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(serde::de::Error::custom(format!("unknown argument `{name}`"))),
        None => serde_json::from_value(given.into()),
    };
    parsed.map_err(|cause| {
        let known = known.join(", ");
        Refusal::invalid(
            format!("Bad arguments: {cause}. This tool takes: {known}"),
            format!("参数有误：{cause}。此工具的参数为：{known}"),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_refusal_and_the_next_call_is_answered() {
        let mut context = Context::new(Default::default(), &Default::default());
        let faulty = Entry { answer: |_, _| panic!("planted"), ..Entry::of::<explain::Explain>("faulty") };
        assert_eq!(faulty.call(JsonObject::new(), &mut context).unwrap_err()["error"], "UNEXPECTED_ERROR");
        let rules = Entry::of::<explain::Explain>("explain").call(JsonObject::new(), &mut context).unwrap();
        assert_eq!(rules["rules"][0]["family"], "trust");
    }
}
