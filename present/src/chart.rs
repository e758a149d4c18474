//! Charts as inline SVG, for [`crate::html::page`].

use crate::html::escape;

const WIDTH: f64 = 900.0;
/// Room to the right of the longest bar, for its figure.
const FIGURE_WIDTH: f64 = 90.0;
const LEGEND_WIDTH: usize = 130;
const LINE: usize = 16;
const BAR: usize = 12;
const COLOURS: [&str; 4] = ["#8b949e", "#2f81f7", "#d29922", "#a371f7"];

/// Horizontal bars on one scale. Each row has a label and a value for each of `series`, written by `figure`.
pub fn bars(series: &[&str], rows: &[(String, Vec<f64>)], figure: impl Fn(f64) -> String) -> String {
    let largest = rows.iter().flat_map(|(_, values)| values).copied().fold(f64::MIN_POSITIVE, f64::max);
    let bar = |x: usize, y: usize, width: f64, colour: &str, text: &str| {
        format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width:.1}\" height=\"{BAR}\" fill=\"{colour}\"/>\
             <text x=\"{:.1}\" y=\"{}\">{}</text>\n",
            x as f64 + width + 6.0,
            y + BAR - 2,
            escape(text)
        )
    };
    let mut shapes = String::new();
    for (index, (name, colour)) in series.iter().zip(COLOURS.iter().cycle()).enumerate() {
        shapes += &bar(index * LEGEND_WIDTH, 0, BAR as f64, colour, name);
    }
    let mut y = LINE;
    for (label, values) in rows {
        shapes += &format!("<text y=\"{}\">{}</text>\n", y + LINE, escape(label));
        y += LINE + LINE / 4;
        for (&value, colour) in values.iter().zip(COLOURS.iter().cycle()) {
            shapes += &bar(0, y, value.max(0.0) / largest * (WIDTH - FIGURE_WIDTH), colour, &figure(value));
            y += LINE;
        }
    }
    format!("<svg class=\"chart\" role=\"img\" viewBox=\"0 0 {WIDTH} {y}\">\n{shapes}</svg>\n")
}

/// Upright bars side by side, for more values than have room for labels. Pointing at one shows its own.
pub fn columns(title: &str, values: &[(String, f64)], figure: impl Fn(f64) -> String) -> String {
    const HEIGHT: f64 = 160.0;
    const FILLED_SHARE: f64 = 0.85;
    let (Some((first, _)), Some((last, _))) = (values.first(), values.last()) else { return String::new() };
    let largest = values.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max);
    let (step, base) = (WIDTH / values.len() as f64, HEIGHT + 1.5 * LINE as f64);
    let mut shapes =
        format!("<text y=\"{LINE}\">{}, up to {}</text>\n", escape(title), escape(&figure(largest)));
    for (index, (label, value)) in values.iter().enumerate() {
        let height = value.max(0.0) / largest * HEIGHT;
        shapes += &format!(
            "<rect x=\"{:.2}\" y=\"{:.1}\" width=\"{:.2}\" height=\"{height:.1}\" fill=\"{}\"><title>{}</title></rect>\n",
            index as f64 * step,
            base - height,
            (step * FILLED_SHARE).max(1.0),
            COLOURS[1],
            escape(&format!("{label}: {}", figure(*value)))
        );
    }
    let y = base as usize + LINE;
    shapes += &format!("<text y=\"{y}\">{}</text>\n", escape(first));
    shapes += &format!("<text x=\"{WIDTH}\" y=\"{y}\" text-anchor=\"end\">{}</text>\n", escape(last));
    format!("<svg class=\"chart\" role=\"img\" viewBox=\"0 0 {WIDTH} {}\">\n{shapes}</svg>\n", y + LINE / 2)
}

#[test]
fn bars_share_one_scale_and_labels_stay_text() {
    let svg = bars(&["old", "new"], &[("<i>".into(), vec![1.0, 2.0])], |value| value.to_string());
    assert!(svg.contains("width=\"405.0\"") && svg.contains("width=\"810.0\""));
    assert!(svg.contains("&lt;i&gt;"));
}
