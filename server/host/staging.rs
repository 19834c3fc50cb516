//! A file's new text, written beside it and ready to take its place.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

/// Writes a temporary file beside `path`. If `model` exists, the file gets its permissions and, if allowed, its owner.
pub fn stage(path: &Path, bytes: &[u8], model: &Path) -> io::Result<TempPath> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let model = fs::metadata(model).ok();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if model.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666)); // less the umask
    }
    let mut file = builder.prefix(".codex-agents-lsp").tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Some(model) = model {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, Some(model.uid()), Some(model.gid()));
        }
        file.as_file().set_permissions(model.permissions())?;
        file.as_file().sync_data()?;
    }
    Ok(file.into_temp_path())
}

/// Whether a rename would keep all that the file has: its hard links, its owner and its extended attributes,
/// which on Linux hold its access list.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn can_stand_in(copy: &Path, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    let (new, old) = (fs::metadata(copy)?, fs::metadata(path)?);
    Ok(old.nlink() == 1
        && (old.uid(), old.gid()) == (new.uid(), new.gid())
        && attributes(copy) == attributes(path))
}

/// On other systems hard links and access lists can't be read, so only writing in place is sure to keep them.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn can_stand_in(_copy: &Path, _path: &Path) -> io::Result<bool> {
    Ok(false)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn attributes(path: &Path) -> std::collections::BTreeMap<Vec<u8>, Vec<u8>> {
    let read = |get: &dyn Fn(&mut [u8]) -> rustix::io::Result<usize>| {
        // The most that Linux allows.
        let mut bytes = vec![0; 64 << 10];
        let length = get(&mut bytes).unwrap_or(0);
        bytes[..length].to_vec()
    };
    let names = read(&|bytes| rustix::fs::listxattr(path, bytes));
    let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| (name.to_vec(), read(&|bytes| rustix::fs::getxattr(path, name, bytes)))).collect()
}
