//! What a random set-up draws only for a session: tiers, providers and requirements.

use codex_agents_lsp::internals::codex::recorded;

use super::{Generator, Pair, set, set_text};

const URL: &str = "http://127.0.0.1:18080/v1";
const BEDROCK: &str = "amazon-bedrock";
const SERVED: [&str; 3] = ["house-large", "house-small", "gpt-5.6-terra"];

pub const SETTINGS: &str = r#"service_tier = "fast"
service_tier = "priority"
service_tier = "default"
service_tier = "flex"
service_tier = "ultrafast"
service_tier = "fsat"
features.fast_mode = false
notice.fast_default_opt_out = true
approval_policy = "never"
default_permissions = ":read-only"
default_permissions = ":danger-full-access""#;

const REQUIREMENTS: &str = r#"allowed_sandbox_modes = ["read-only"]
allowed_sandbox_modes = ["read-only", "workspace-write"]
allowed_approval_policies = ["on-request"]
allowed_approval_policies = ["never", "on-request"]
allowed_permission_profiles = { ":read-only" = true, ":workspace" = true }
features.multi_agent_v2 = true
features.multi_agent_v2 = false
features.multi_agent = false
features.fast_mode = false
mcp_servers.docs.identity.command = "false"
allowed_web_search_modes = ["cached"]
sandbox_mode = "read-only""#;

const REQUIREMENT_FAULTS: &str = r#"allowed_sandbox_modes = ["workspace-write"]
allowed_approval_policies = []
allowed_approval_policies = "never"
default_permissions = ":workspace"
features.fast_mode = "false"
model_catalog_json = "gone.json""#;

impl Generator {
    /// Adds to the user's config, and sets the models to draw from.
    pub(super) fn provider(&mut self, pairs: &mut Vec<Pair>) {
        let provider = match self.rng.u8(..10) {
            0 | 1 => BEDROCK,
            2 | 3 => "gate",
            _ => return,
        };
        self.case.own_provider = true;
        let key = |name: &str| format!("model_providers.{provider}.{name}");
        set_text(pairs, "model_provider", provider);
        set_text(pairs, &key("base_url"), URL);
        if provider == BEDROCK {
            set_text(pairs, &key("aws.region"), "us-east-1");
            self.case.env.insert("AWS_BEARER_TOKEN_BEDROCK".into(), "made-up".into());
            self.models.truncate(1);
            let catalog = recorded::provider_catalog(BEDROCK, &self.release);
            self.models.extend(catalog.models.into_iter().map(|model| model.slug));
            return;
        }
        set_text(pairs, &key("name"), "Gate");
        if self.chance(50) {
            set_text(pairs, &key("model_catalog_url"), &format!("{URL}/models"));
            set_text(pairs, &key("experimental_bearer_token"), "made-up");
            self.case.served_models = SERVED.map(Into::into).into();
            self.models = self.case.served_models.clone();
        }
    }

    pub(super) fn requirements(&mut self) {
        if !self.chance(40) {
            return;
        }
        let mut pairs = Vec::new();
        self.maybe_line(80, &mut pairs, REQUIREMENTS);
        self.maybe_line(50, &mut pairs, REQUIREMENTS);
        self.maybe_line(10, &mut pairs, REQUIREMENT_FAULTS);
        if self.case.terminal {
            self.maybe_model(50, &mut pairs, "models.new_thread.model");
            self.maybe_effort(25, &mut pairs, "models.new_thread.model_reasoning_effort");
            self.maybe_line(25, &mut pairs, r#"models.new_thread.service_tier = "fast""#);
        }
        if self.case.own_provider && self.chance(30) {
            set(&mut pairs, "allowed_model_providers", r#"["amazon-bedrock"]"#);
        }
        self.write("etc/codex/requirements.toml".into(), &pairs);
    }
}
