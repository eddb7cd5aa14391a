//! Who may read the files that are written. Writing a file never shows its content to more people.

use std::{fs, io, path::Path};

/// The permissions that a new file gets, unless it replaces one. By default they are the user's usual ones.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The mode before the umask.
    mode: u32,
    /// The group that the mode was meant for. It is set if that group may read what others may not.
    group: Option<u32>,
}

impl Default for Access {
    fn default() -> Self {
        Self { mode: 0o666, group: None }
    }
}

impl Access {
    /// The access of those who have both this access and the `other`.
    pub fn and(self, other: Self) -> Self {
        Self { mode: self.mode & other.mode, group: self.group.or(other.group) }
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    use super::*;

    const GROUP: u32 = 0o070;
    const OTHERS: u32 = 0o007;

    impl Access {
        /// Shuts out whoever may not read the file, or enter the folder, at `path`.
        pub fn limit_to(&mut self, path: &Path) {
            let Ok(metadata) = fs::metadata(path) else { return };
            let needed = if metadata.is_dir() { 0o111 } else { 0o444 };
            let group_may = metadata.mode() & needed & GROUP != 0;
            let others_may = metadata.mode() & needed & OTHERS != 0;
            if !group_may {
                self.mode &= !GROUP;
            }
            if !others_may {
                self.mode &= !OTHERS;
            }
            if group_may && !others_may {
                self.group = Some(metadata.gid());
            }
        }

        /// Makes an empty file. If it is to stand in for a `replaced` one, it gets that one's owner, group and mode.
        pub fn create(&self, path: &Path, replaced: Option<&fs::Metadata>) -> io::Result<fs::File> {
            let first_mode = if replaced.is_some() { 0o600 } else { self.mode };
            let file = fs::File::options().read(true).write(true).create_new(true).mode(first_mode).open(path)?;
            let made = file.metadata()?;
            let mut mode = replaced.unwrap_or(&made).mode() & 0o777;
            if let Some(group) = replaced.map(MetadataExt::gid).or(self.group)
                && group != made.gid()
                && fchown(&file, None, Some(group)).is_err()
            {
                // The file stays in another group, whose members get no more than anybody.
                mode = (mode & !GROUP) | ((mode & OTHERS) << 3);
            }
            // Some file systems have no modes, and only the superuser can give a file away.
            file.set_permissions(fs::Permissions::from_mode(mode)).ok();
            fchown(&file, replaced.map(MetadataExt::uid), None).ok();
            Ok(file)
        }

        /// Makes a folder for work in progress. Unless anybody may read, only its owner may enter it.
        pub fn create_folder(&self, path: &Path) -> io::Result<()> {
            let mode = if self.mode & OTHERS == 0 { 0o700 } else { 0o777 };
            fs::DirBuilder::new().recursive(true).mode(mode).create(path)
        }
    }
}

/// Elsewhere a file inherits the permissions of its folder.
#[cfg(not(unix))]
impl Access {
    pub fn limit_to(&mut self, _: &Path) {}

    pub fn create(&self, path: &Path, _: Option<&fs::Metadata>) -> io::Result<fs::File> {
        fs::File::create_new(path)
    }

    pub fn create_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }
}
