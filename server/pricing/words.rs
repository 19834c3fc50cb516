//! The one way to write money, and the one way to write a ratio.

use super::Price;

/// To the cent, or to two digits below ten cents: `$5`, `$2.18`, `$0.20`, `$0.075`, `<$0.0001`.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.000_05 {
        return "<$0.0001".to_owned();
    }
    let number = rounded(amount, decimals_for_two_digits(amount).clamp(2, 4));
    let lacks_a_cent_digit = number.split_once('.').is_some_and(|(_, cents)| cents.len() == 1);
    format!("${number}{}", if lacks_a_cent_digit { "0" } else { "" })
}

/// Percent of a plan's limit, to a tenth.
pub fn points(amount: f64) -> String {
    if amount > 0.0 && amount < 0.05 { "<0.1".to_owned() } else { format!("{:.1}", amount.abs()) }
}

/// The input and output rates: `$2/$10`.
pub fn rates(price: &Price) -> String {
    format!("{}/{}", dollars(price.input), dollars(price.output))
}

/// To two digits: `80×`, `2.5×`, `0.63×`, `0.025×`.
pub fn multiple(ratio: f64) -> String {
    format!("{}×", rounded(ratio, decimals_for_two_digits(ratio).clamp(0, 4)))
}

/// What goes before "the parent's price": `5×`, `the same as`.
pub fn share(ratio: f64) -> String {
    Some(multiple(ratio)).filter(|times| times != "1×").unwrap_or_else(|| "the same as".to_owned())
}

fn decimals_for_two_digits(number: f64) -> i32 {
    (1.0 - number.log10().floor()) as i32
}

/// With no trailing zeros. A half rounds up, which `format!` doesn't promise.
fn rounded(number: f64, decimals: i32) -> String {
    let scale = 10_f64.powi(decimals);
    ((number * scale).round() / scale).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_is_written_to_the_cent_or_to_two_digits() {
        assert_eq!(
            [5.0, 0.2, 0.075, 12.5, 0.0, 2.1805, 1.702, 0.004, 0.0999, 1234.567, 0.000_01].map(dollars),
            [
                "$5", "$0.20", "$0.075", "$12.50", "$0", "$2.18", "$1.70", "$0.004", "$0.10", "$1234.57",
                "<$0.0001"
            ]
        );
    }

    #[test]
    fn a_ratio_is_always_a_multiple() {
        assert_eq!(
            [80.0, 2.5, 0.025, 0.4, 0.125, 0.625, 1.0, 0.0, 160.0].map(multiple),
            ["80×", "2.5×", "0.025×", "0.4×", "0.13×", "0.63×", "1×", "0×", "160×"]
        );
    }
}
