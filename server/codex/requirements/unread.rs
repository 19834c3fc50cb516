//! An administrator's settings that are in no file that can be read here.

use std::path::Path;

use super::Requirements;
use super::limits::BY_HOST;
use crate::codex::Os;
use crate::codex::disk::{Disk, Kind};
use crate::codex::keys::{Fault, FaultKind};
use crate::codex::layers::Machine;
use crate::codex::permissions::DEFAULT_PERMISSIONS;
use crate::syntax::Step;

const CLOUD_CACHE: &str = "cloud-config-bundle-cache.json";
const MANAGED_PREFERENCES: &str = "/Library/Managed Preferences";
const PREFERENCES: &str = "com.openai.codex.plist";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnreadSource {
    Cloud,
    DeviceManagement,
    ConfigServer,
    HostRules,
}

impl UnreadSource {
    /// The sources that have left a sign on this machine.
    pub fn find(
        disk: &dyn Disk,
        machine: &Machine,
        requirements: Option<&Requirements>,
    ) -> Vec<UnreadSource> {
        // A workspace that sets nothing leaves a cache too, with no fragment in it.
        let cache = machine.codex_home.as_ref().and_then(|home| disk.text(&home.join(CLOUD_CACHE)));
        let has_fragment = cache.is_some_and(|cache| cache.contains(r#""contents""#));
        let is_managed = machine.os == Os::MacOs && machine.system.is_some() && {
            let shared = Path::new(MANAGED_PREFERENCES);
            let own = machine.home.as_ref().and_then(|home| Some(shared.join(home.file_name()?)));
            let mut folders = own.as_deref().into_iter().chain([shared]);
            folders.any(|folder| disk.node(&folder.join(PREFERENCES)).kind == Kind::File)
        };
        let requires = |key| requirements.is_some_and(|requirements| requirements.kept.get(key).is_some());
        let signs = [
            (UnreadSource::Cloud, has_fragment),
            (UnreadSource::DeviceManagement, is_managed),
            (UnreadSource::ConfigServer, requires("config_server")),
            (UnreadSource::HostRules, requires(BY_HOST)),
        ];
        signs.into_iter().filter_map(|(source, is_there)| is_there.then_some(source)).collect()
    }

    /// Whether the fault is an undefined provider or permission profile, which this source may define.
    pub fn may_settle(self, fault: &Fault) -> bool {
        let is_a_name = matches!(
            Step::keys(&fault.path)[..],
            ["model_provider" | DEFAULT_PERMISSIONS] | ["permissions", _, "extends"]
        );
        self != UnreadSource::HostRules && is_a_name && matches!(fault.kind, FaultKind::Other { .. })
    }

    /// Tells the user that this source is not checked.
    pub fn notice(self) -> String {
        let origin = match self {
            UnreadSource::Cloud => "your ChatGPT workspace",
            UnreadSource::DeviceManagement => "this Mac's device management",
            UnreadSource::ConfigServer => "the `config_server` in `requirements.toml`",
            UnreadSource::HostRules => {
                return format!(
                    "`{BY_HOST}` in `requirements.toml` limits the sandbox by host name, which is not checked"
                );
            }
        };
        format!("Codex also gets settings from {origin}, which are not checked and may overrule these files")
    }
}
