//! Prices as people read them.

/// `$5`, `$0.20`, `$0.075`.
pub fn dollars(amount: f64) -> String {
    let exact = format!("{amount:.4}");
    let short = exact.trim_end_matches('0').trim_end_matches('.');
    if short.split_once('.').is_some_and(|(_, cents)| cents.len() == 1) {
        format!("${short}0")
    } else {
        format!("${short}")
    }
}

/// `5×`, `2.5×`, `1/25`, `0.4×`.
pub fn multiple(ratio: f64) -> String {
    let inverse = 1.0 / ratio;
    if ratio > 0.0 && inverse >= 1.95 && (inverse > 5.0 || (inverse - inverse.round()).abs() < 0.05) {
        return format!("1/{inverse:.0}");
    }
    let digits = if ratio >= 10.0 {
        0
    } else if ratio >= 1.0 {
        1
    } else {
        2
    };
    let scale = 10_f64.powi(digits);
    format!("{}×", (ratio * scale).round() / scale)
}

/// What goes before "the price": `5×`, `1/25 of`, `the same as`.
pub fn share(ratio: f64) -> String {
    match multiple(ratio) {
        same if same == "1×" => "the same as".to_owned(),
        part if part.starts_with("1/") => format!("{part} of"),
        times => times,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_and_ratios_read_well() {
        assert_eq!([5.0, 0.2, 0.075, 12.5, 0.0].map(dollars), ["$5", "$0.20", "$0.075", "$12.50", "$0"]);
        assert_eq!(
            [5.0, 2.5, 0.04, 0.4, 0.125, 1.0, 0.0].map(multiple),
            ["5×", "2.5×", "1/25", "0.4×", "1/8", "1×", "0×"]
        );
    }
}
