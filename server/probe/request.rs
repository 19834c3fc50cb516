//! What Codex sends to a model, and the items that a model answers with.

use serde_json::{Value, json};

use crate::codex::agent::BUILT_IN;
use crate::codex::hooks::matcher::SPAWN_TOOL;
use crate::host::app_server::elements;

/// V1's tools may be left out of a request until the model searches for them.
const V1_NAMESPACE: &str = "multi_agent_v1";

#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// The id of the agent's thread, which also names its rollout.
    pub thread: String,
    pub body: Value,
}

impl ModelRequest {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn effort(&self) -> Option<&str> {
        self.body["reasoning"]["effort"].as_str()
    }

    pub fn service_tier(&self) -> Option<&str> {
        self.body["service_tier"].as_str()
    }

    /// What Codex answered to a tool call.
    pub fn output_of(&self, call_id: &str) -> Option<String> {
        let outputs = elements(&self.body["input"]).filter(|item| item["call_id"] == call_id);
        let output = outputs.filter_map(|item| item.get("output")).next()?;
        Some(match output.as_str() {
            Some(text) => text.to_owned(),
            None => elements(output).filter_map(|part| part["text"].as_str()).collect(),
        })
    }

    /// A tool on offer, with its namespace. Newer releases list tools among the input.
    fn tool(&self, name: &str) -> Option<(Option<&str>, &Value)> {
        let holders = std::iter::once(&self.body).chain(elements(&self.body["input"]));
        holders.flat_map(|holder| elements(&holder["tools"])).find_map(|tool| {
            if tool["type"] == "namespace" {
                Some((tool["name"].as_str(), elements(&tool["tools"]).find(|inner| inner["name"] == name)?))
            } else {
                (tool["name"] == name).then_some((None, tool))
            }
        })
    }

    fn spawn_parameter(&self, name: &str) -> Option<&Value> {
        self.tool(SPAWN_TOOL)?.1["parameters"]["properties"].get(name)
    }

    pub fn offers_v2_spawn(&self) -> bool {
        self.spawn_parameter("task_name").is_some()
    }

    /// The sorted agents that a V2 model may name, less the built-in ones. V1 doesn't show its list.
    pub fn custom_agents(&self) -> Option<Vec<String>> {
        let listing =
            self.spawn_parameter("agent_type").and_then(|parameter| parameter["description"].as_str());
        let names = listing.unwrap_or_default().lines().filter_map(|line| line.strip_suffix(": {"));
        let mut names: Vec<_> = names.filter(|name| !BUILT_IN.contains(name)).map(str::to_owned).collect();
        names.sort();
        names.dedup();
        self.offers_v2_spawn().then_some(names)
    }

    /// A call to one of the multi-agent tools.
    pub fn call(&self, call_id: &str, tool: &str, arguments: &Value) -> Value {
        let mut call = json!({"type": "function_call", "call_id": call_id, "name": tool, "arguments": arguments.to_string()});
        if let Some(namespace) = self.tool(SPAWN_TOOL).map_or(Some(V1_NAMESPACE), |(namespace, _)| namespace)
        {
            call["namespace"] = namespace.into();
        }
        call
    }

    /// A spawn on either runtime, with no fork unless the arguments ask for one.
    /// `task` is its call id, name and message: lower-case letters, digits and underscores.
    pub fn spawn(&self, task: &str, arguments: &Value) -> Value {
        let mut all = if self.offers_v2_spawn() {
            json!({"message": task, "task_name": task, "fork_turns": "none"})
        } else {
            json!({"message": task})
        };
        for (name, value) in arguments.as_object().into_iter().flatten() {
            all[name] = value.clone();
        }
        self.call(task, SPAWN_TOOL, &all)
    }
}

/// The item that ends an agent's turn.
pub fn message(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}
