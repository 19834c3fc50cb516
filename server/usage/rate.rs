//! How many points of a plan's limit a dollar of tokens takes, from the meter's course over one window.
//!
//! The meter shows whole percents, lags, and also counts use elsewhere, so no single rise belongs to one request.
//! But within a stretch of steady work it follows the cost closely, and the slope of that line is the rate.

use super::meter::IDLE;
use super::thread::Millis;

/// A reading may be this many requests behind.
const MOST_LAG: usize = 4;
/// A rise is judged too steep only if the other rises add up to this many points.
const LEAST_EVIDENCE: f64 = 4.0;

/// One request, of any thread.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub at: Millis,
    /// `None` where its model has no price.
    pub cost: Option<f64>,
    /// The highest reading so far.
    pub used: f64,
}

/// 0 where the meter never rose during priced work. The samples are in order of time.
pub fn points_per_dollar(samples: &[Sample]) -> f64 {
    let is_steady = |a: &Sample, b: &Sample| b.at - a.at <= IDLE && a.cost.is_some() && b.cost.is_some();
    let steady = Vec::from_iter(samples.chunk_by(is_steady));
    let rises = steady.iter().map(|stretch| stretch[stretch.len() - 1].used - stretch[0].used).sum();
    let cost = steady.iter().flat_map(|stretch| &stretch[1..]).map(cost_of).sum();
    let stretches = Vec::from_iter(steady.iter().flat_map(|stretch| split_at_jumps(stretch, rises, cost)));
    let fits = (0..=MOST_LAG).filter_map(|lag| fit(&stretches, lag));
    fits.min_by(|a, b| a.residual.total_cmp(&b.residual)).map_or(0.0, |best| best.slope)
}

fn cost_of(sample: &Sample) -> f64 {
    sample.cost.unwrap_or_default()
}

/// Splits a stretch at each rise of over twice what its requests explain: that use came from elsewhere.
fn split_at_jumps(stretch: &[Sample], all_rises: f64, all_cost: f64) -> Vec<&[Sample]> {
    let dearest = stretch.iter().map(cost_of).fold(0.0, f64::max);
    let (mut parts, mut start, mut unmetered) = (Vec::new(), 0, 0.0);
    for index in 1..stretch.len() {
        let rise = stretch[index].used - stretch[index - 1].used;
        unmetered += cost_of(&stretch[index]);
        let rate_of_rest = (all_rises - rise) / (all_cost - unmetered);
        if all_rises - rise >= LEAST_EVIDENCE && rise > 2.0 + 2.0 * rate_of_rest * (unmetered + dearest) {
            parts.push(&stretch[std::mem::replace(&mut start, index)..index]);
        }
        unmetered = if rise > 0.0 { 0.0 } else { unmetered };
    }
    parts.push(&stretch[start..]);
    parts
}

struct Fit {
    slope: f64,
    residual: f64,
}

/// Least squares, with one slope for all the stretches and an intercept for each.
fn fit(stretches: &[&[Sample]], lag: usize) -> Option<Fit> {
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for stretch in stretches {
        let (mut metered, mut points) = (0.0, Vec::new());
        for (index, sample) in stretch.iter().enumerate() {
            metered += index.checked_sub(lag).map_or(0.0, |earlier| cost_of(&stretch[earlier]));
            // A reading that hasn't moved may be stale, as a subagent's often is.
            if index == 0 || index + 1 == stretch.len() || sample.used > stretch[index - 1].used {
                points.push((metered, sample.used));
            }
        }
        let share = 1.0 / points.len() as f64;
        let (mean_x, mean_y) =
            points.iter().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x * share, sum.1 + y * share));
        for (x, y) in points.iter().map(|(x, y)| (x - mean_x, y - mean_y)) {
            (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
        }
    }
    (xx > 0.0 && xy > 0.0).then(|| Fit { slope: xy / xx, residual: yy - xy * xy / xx })
}
