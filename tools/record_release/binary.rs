//! The string constants of a Codex binary: the candidates for keys and words that nothing else names.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use codex_agents_lsp::internals::syntax::dotted;
use elf::ElfBytes;
use elf::endian::LittleEndian;

#[derive(Default)]
pub struct Constants {
    /// Every constant that could be a key, as TOML spells it.
    pub names: BTreeSet<String>,
    /// The constant lists of such strings, in the binary's order. Serde keeps one a struct and one an enum.
    pub lists: Vec<Vec<String>>,
}

impl Constants {
    /// Rust packs strings with nothing between them, so they are told apart by what points at them.
    pub fn read(codex: &Path) -> Result<Constants> {
        let bytes = std::fs::read(codex)?;
        let file = ElfBytes::<LittleEndian>::minimal_parse(&bytes).context("recording needs Linux")?;
        ensure!(file.ehdr.e_machine == elf::abi::EM_X86_64, "recording needs x86-64");
        let section = |name: &str| -> Result<(u64, &[u8])> {
            let header = file.section_header_by_name(name)?.with_context(|| format!("no {name}"))?;
            Ok((header.sh_addr, file.section_data(&header)?.0))
        };
        let (strings_at, strings) = section(".rodata")?;
        let (tables_at, tables) = section(".data.rel.ro")?;
        let name = |address: u64, length: u64| {
            let start = usize::try_from(address.checked_sub(strings_at)?).ok()?;
            let text = strings.get(start..)?.get(..usize::try_from(length).ok()?)?;
            is_name(text).then(|| dotted(&[&String::from_utf8_lossy(text)]))
        };

        // Older releases keep their pointers in relocations, and newer ones in place.
        let mut relocated = HashMap::new();
        if let Some(header) = file.section_header_by_name(".rela.dyn")? {
            let relocations = file.section_data_as_relas(&header)?;
            relocated.extend(relocations.map(|entry| (entry.r_offset, entry.r_addend.cast_unsigned())));
        }
        let cells: Vec<(u64, u64)> = (tables_at..)
            .step_by(8)
            .zip(tables.as_chunks().0)
            .map(|(at, cell)| (at, relocated.get(&at).copied().unwrap_or(u64::from_le_bytes(*cell))))
            .collect();
        let (code_at, code) = section(".text")?;
        let mut starts = loaded_addresses(code_at, code);
        starts.extend(cells.iter().map(|(_, target)| *target));

        let mut constants = Constants::default();
        let mut list_end = 0;
        for ((at, address), (_, length)) in cells.iter().zip(&cells[1..]) {
            let Some(name) = name(*address, *length) else { continue };
            match constants.lists.last_mut().filter(|_| list_end == *at && !starts.contains(at)) {
                Some(list) => list.push(name.clone()),
                None => constants.lists.push(vec![name.clone()]),
            }
            constants.names.insert(name);
            list_end = at + 16;
        }
        let mut starts: Vec<u64> = starts.into_iter().collect();
        starts.sort_unstable();
        constants.names.extend(starts.windows(2).filter_map(|pair| name(pair[0], pair[1] - pair[0])));
        constants.names.retain(|name| name.starts_with(|first: char| !first.is_ascii_uppercase()));
        Ok(constants)
    }
}

/// A dot may be part of a model's number, as in `hide_gpt-5.1-codex-max_migration_prompt`.
pub fn is_name(text: &[u8]) -> bool {
    (2..=64).contains(&text.len())
        && (text[0].is_ascii_alphabetic() || text[0] == b'_')
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte))
        && text.windows(2).all(|pair| pair[0] != b'.' || pair[1].is_ascii_digit())
}

/// The targets of every `lea reg, [rip + offset]`.
fn loaded_addresses(code_at: u64, code: &[u8]) -> HashSet<u64> {
    let target = |opcode: usize| match *code.get(opcode.checked_sub(1)?..)? {
        [0x48 | 0x4c, _, mode, a, b, c, d, ..] if mode & 0xc7 == 0x05 => {
            (code_at + opcode as u64 + 6).checked_add_signed(i32::from_le_bytes([a, b, c, d]).into())
        }
        _ => None,
    };
    memchr::memchr_iter(0x8d, code).filter_map(target).collect()
}
