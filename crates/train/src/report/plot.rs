//! Small SVG plots. The page's style sheet colours them.

use itertools::Itertools;

use super::html::{Escaped, short};

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 240.0;
/// The room for the labels of a line plot: to its left, and below it.
const MARGINS: [f64; 2] = [56.0, 22.0];
const INSET: f64 = 10.0;
const BAR_HEIGHT: f64 = 17.0;
const BAR_LABEL_WIDTH: f64 = 140.0;
const BAR_FIGURE_WIDTH: f64 = 52.0;
const LONGEST_BAR_LABEL: usize = 19;

/// How a line is drawn.
#[derive(Clone, Copy)]
pub(super) enum Stroke {
    Main,
    Dotted,
    Guide,
}

/// Takes a range of numbers to a range of places.
struct Scale {
    from: [f64; 2],
    to: [f64; 2],
}

impl Scale {
    fn new(numbers: impl Iterator<Item = f64>, to: [f64; 2]) -> Self {
        let (low, high) = numbers.minmax().into_option().unwrap_or_default();
        Self { from: if low < high { [low, high] } else { [low - 1.0, high + 1.0] }, to }
    }

    fn place(&self, number: f64) -> f64 {
        self.to[0]
            + (number - self.from[0]) / (self.from[1] - self.from[0]) * (self.to[1] - self.to[0])
    }

    /// Three to six round numbers within the range.
    fn ticks(&self) -> impl Iterator<Item = f64> {
        let [low, high] = self.from;
        let power = 10_f64.powf(((high - low) / 3.0).log10().floor());
        let step = [5.0, 2.0, 1.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|step| (high - low) / step >= 2.5)
            .unwrap_or(power);
        (0..8)
            .map(move |index| ((low / step - 1e-9).ceil() + f64::from(index)) * step)
            .filter(move |&tick| tick <= high + step * 1e-9)
    }
}

/// Lines through points. The x axis has round numbers, unless it is given `x_labels` of its own.
pub(super) fn lines(
    lines: &[(Stroke, Vec<[f64; 2]>)],
    x_labels: Option<Vec<(f64, String)>>,
) -> String {
    let all = |axis: usize| {
        lines.iter().flat_map(move |(_, points)| points.iter().map(move |point| point[axis]))
    };
    let (x, y) = (
        Scale::new(all(0), [MARGINS[0], WIDTH - 3.0 * INSET]),
        Scale::new(all(1), [HEIGHT - MARGINS[1], INSET]),
    );

    let mut marks = Vec::new();
    for tick in y.ticks() {
        let (level, [left, right]) = (y.place(tick), x.to);
        marks.push(format!(r#"<path class="grid" d="M{left} {level:.1}H{right}"/>"#));
        marks.push(text(left - 6.0, level + 4.0, "end", &short(tick)));
    }
    let x_labels = x_labels.unwrap_or_else(|| x.ticks().map(|tick| (tick, short(tick))).collect());
    marks.extend(
        x_labels.iter().map(|(at, label)| text(x.place(*at), HEIGHT - 5.0, "middle", label)),
    );
    for (stroke, points) in lines {
        let places = points.iter().map(|&[a, b]| [x.place(a), y.place(b)]).collect_vec();
        let class = if let Stroke::Guide = stroke { "guide" } else { "line" };
        marks.push(format!(
            r#"<polyline class="{class}" points="{}"/>"#,
            places.iter().map(|[a, b]| format!("{a:.1},{b:.1}")).join(" ")
        ));
        if let Stroke::Dotted = stroke {
            marks.extend(
                places.iter().map(|[a, b]| format!(r#"<circle cx="{a:.1}" cy="{b:.1}" r="2.5"/>"#)),
            );
        }
    }
    svg(HEIGHT, &marks)
}

/// A bar from zero for each label, with its number as `show` spells it. The scale also has room
/// for the numbers in `beside`.
pub(super) fn bars(bars: &[(&str, f64)], beside: &[f64], show: fn(f64) -> String) -> String {
    let x = Scale::new(
        bars.iter().map(|bar| bar.1).chain([0.0]).chain(beside.iter().copied()),
        [BAR_LABEL_WIDTH, WIDTH - BAR_FIGURE_WIDTH],
    );
    let marks = bars.iter().zip(0..).map(|(&(label, number), row)| {
        let (top, zero, end) = (f64::from(row) * BAR_HEIGHT, x.place(0.0), x.place(number));
        let cut: String = label.chars().take(LONGEST_BAR_LABEL).chain(label.chars().nth(LONGEST_BAR_LABEL).map(|_| '…')).collect();
        format!(
            r#"<g><title>{}</title>{}<rect class="{}" x="{:.1}" y="{}" width="{:.1}" height="12"/>{}</g>"#,
            Escaped(label),
            text(BAR_LABEL_WIDTH - 6.0, top + 12.0, "end", &cut),
            if number < 0.0 { "down" } else { "up" },
            zero.min(end),
            top + 2.0,
            (end - zero).abs().max(0.5),
            text(WIDTH, top + 12.0, "end", &show(number)),
        )
    });
    svg(bars.len() as f64 * BAR_HEIGHT, &marks.collect_vec())
}

fn text(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, Escaped(text))
}

fn svg(height: f64, marks: &[String]) -> String {
    format!(r#"<svg role="img" viewBox="0 0 {WIDTH} {height}">{}</svg>"#, marks.concat())
}
