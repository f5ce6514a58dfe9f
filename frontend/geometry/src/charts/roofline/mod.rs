//! Work under the hardware's limits, on logarithmic axes.

mod paths;
mod points;
mod roofs;

use ridgeline_model::report::{Bound, RooflinePath, RooflinePoint};
use ridgeline_model::{Arithmetic, Limit, Report, Roof, Unit};

use crate::frame::Axis;
use crate::labels::Room;
use crate::table::Cell;
use crate::{Chart, Drawing, Interval, Table};
use roofs::Roofs;

/// What a roofline counts. All floating-point precisions share an axis; no other kinds do.
#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Flop,
    Other(Option<Arithmetic>),
}

impl Operation {
    fn of(arithmetic: Option<Arithmetic>, unit: Unit) -> Self {
        if unit == Unit::FlopsPerSecond { Self::Flop } else { Self::Other(arithmetic) }
    }

    fn unit(self) -> Unit {
        if self == Self::Flop { Unit::FlopsPerSecond } else { Unit::OpsPerSecond }
    }

    fn plural(self) -> String {
        match self {
            Self::Flop => "FLOPs".to_owned(),
            Self::Other(Some(arithmetic)) => format!("{} operations", arithmetic.label()),
            Self::Other(None) => "Operations".to_owned(),
        }
    }
}

/// One roofline: the points that count one kind of operation, and their roofs.
pub struct Roofline {
    operation: Operation,
    roofs: Roofs,
    points: Vec<RooflinePoint>,
    /// For each point, where it was in the run that this one is compared with.
    before: Vec<Option<RooflinePoint>>,
    sweeps: Vec<paths::Sweep>,
}

impl Roofline {
    /// A chart for each kind of operation that the report's points count, or one of its roofs
    /// alone. Roofs of precisions that no point uses are left out, unless `every_roof` is set.
    pub fn all(report: &Report, every_roof: bool) -> Vec<Self> {
        let plottable = report.roofline.points.iter().filter(|point| is_plottable(point));
        let mut groups: Vec<(Operation, Vec<RooflinePoint>)> = Vec::new();
        for point in plottable {
            let operation = Operation::of(arithmetic_of(point), point.unit);
            match groups.iter_mut().find(|(known, _)| *known == operation) {
                Some((_, points)) => points.push(point.clone()),
                None => groups.push((operation, vec![point.clone()])),
            }
        }
        if groups.is_empty() {
            groups.push((Operation::Flop, Vec::new()));
        }
        let chart = |(operation, points): (Operation, Vec<RooflinePoint>)| {
            let used: Vec<_> = points
                .iter()
                .map(|point| arithmetic_of(point).unwrap_or(Arithmetic::Fp32))
                .collect();
            let roofs = Roofs::choose(&report.roofline.roofs, operation, &used, every_roof);
            let sweeps =
                report.roofline.paths.iter().filter_map(|path| sweep(path, report, operation));
            Self {
                operation,
                roofs,
                before: vec![None; points.len()],
                points,
                sweeps: sweeps.collect(),
            }
        };
        let charts = groups.into_iter().map(chart);
        charts
            .filter(|chart| !chart.points.is_empty() || chart.roofs.ridges().next().is_some())
            .collect()
    }

    /// Whether [`all`](Self::all) gives a chart, without the code that lays one out.
    pub fn has_any(report: &Report) -> bool {
        let alone = || Roofs::choose(&report.roofline.roofs, Operation::Flop, &[], false);
        report.roofline.points.iter().any(is_plottable) || alone().ridges().next().is_some()
    }

    /// The new run's rooflines, with an arrow from each case's place in the base. `pairs` holds
    /// the positions of the shared cases, the base's first.
    pub fn moves(base: &Report, new: &Report, pairs: &[(usize, usize)]) -> Vec<Self> {
        let before = |point: &RooflinePoint| {
            let position = match point.measurement {
                Some(own) => Some(pairs.iter().find(|(_, new)| *new == own)?.0),
                None => None,
            };
            let is_twin = |other: &&RooflinePoint| {
                // A trace's operators are known by their names and shapes.
                other.measurement == position
                    && (position.is_some() || other.label == point.label)
                    && other.unit == point.unit
                    && is_plottable(other)
            };
            base.roofline.points.iter().find(is_twin).cloned()
        };
        let mut charts = Self::all(new, false);
        for chart in &mut charts {
            chart.before = chart.points.iter().map(before).collect();
            // Two kinds of arrow in one chart would be taken for each other.
            chart.sweeps.clear();
        }
        charts.retain(|chart| chart.before.iter().any(Option::is_some));
        charts
    }

    fn axes(&self) -> (Axis, Axis) {
        let points = || self.points.iter().chain(self.before.iter().flatten());
        let unknown = Interval::new(1.0, 1.0);
        let at_caches = self.points.iter().filter_map(|point| point.cache_intensity);
        let intensities =
            points().map(|point| point.intensity).chain(at_caches).chain(self.roofs.ridges());
        let x = Interval::around(intensities).unwrap_or(unknown);
        let x = Interval::new(x.low / 8.0, x.high * 12.0);
        let rates = points().map(|point| point.rate).chain(self.roofs.rates_over(x));
        let y = Interval::around(rates).unwrap_or(unknown);
        let y = y.stretched(y.ratio().powf(0.1).max(1.6));
        let operations = self.operation.plural();
        (
            Axis::log(&format!("{operations} per byte"), x, Unit::Count),
            Axis::log(&format!("{operations} per second"), y, self.operation.unit()),
        )
    }
}

fn is_plottable(point: &RooflinePoint) -> bool {
    [point.intensity, point.rate].iter().all(|value| value.is_normal() && *value > 0.0)
}

/// A path, if all of its points are in the chart of `operation`.
fn sweep(path: &RooflinePath, report: &Report, operation: Operation) -> Option<paths::Sweep> {
    let stop = |position: &usize| {
        let point = report.roofline.points.get(*position).filter(|point| is_plottable(point))?;
        let is_here = Operation::of(arithmetic_of(point), point.unit) == operation;
        is_here.then_some((point.intensity, point.rate))
    };
    let stops = path.points.iter().map(stop).collect::<Option<_>>()?;
    Some(paths::Sweep { parameter: path.parameter.clone(), stops })
}

fn arithmetic_of(point: &RooflinePoint) -> Option<Arithmetic> {
    match point.limit {
        Some(Limit::Compute(arithmetic)) => Some(arithmetic),
        _ => point.arithmetic,
    }
}

impl Chart for Roofline {
    fn title(&self) -> String {
        format!("Roofline in {}", self.operation.plural())
    }

    fn draw(&self, width: f64) -> Drawing {
        let (x, y) = self.axes();
        let mut drawing = Drawing::new(width);
        let frame = drawing.frame(&x, &y, (width * 0.5).clamp(300.0, 440.0), 0.0);
        let mut room = Room::new(frame.area);
        let dots = points::place(frame, &self.points, &self.before);
        room.block(dots.iter().flat_map(points::Dot::footprint));
        let abridged = self.roofs.draw(&mut drawing, frame, &mut room);
        paths::draw(&mut drawing, frame, &self.sweeps);
        points::draw(&mut drawing, &dots, &mut room);
        if let Some(note) = paths::note(&self.sweeps) {
            drawing.note(&note);
        }
        for roof in abridged {
            drawing.note(&roofs::describe(&roof));
        }
        drawing
    }

    fn table(&self) -> Table {
        let header = [
            "kind",
            "name",
            "per_byte",
            "rate",
            "unit",
            "time_ns",
            "origin",
            "share_of_roof",
            "bound",
        ];
        let mut table = Table::new(&header);
        let unit = |unit: Unit| Cell::Text(unit.scale(0.0).1);
        for Roof { limit, rate, origin } in self.roofs.iter() {
            let [kind, name, origin] = ["roof", limit.label(), origin.label()].map(Cell::Text);
            let none = Cell::Unknown;
            table.push(&[
                kind,
                name,
                none,
                Cell::Number(*rate),
                unit(limit.unit()),
                none,
                origin,
                none,
                none,
            ]);
        }
        let before = self.before.iter().flatten().map(|point| ("base point", point));
        for (kind, point) in before.chain(self.points.iter().map(|point| ("point", point))) {
            let [kind, name, origin] = [kind, &point.label, point.origin.label()].map(Cell::Text);
            let [per_byte, rate] = [point.intensity, point.rate].map(Cell::Number);
            table.push(&[
                kind,
                name,
                per_byte,
                rate,
                unit(point.unit),
                point.time_ns.into(),
                origin,
                point.share.into(),
                point.bound.map(Bound::label).map_or(Cell::Unknown, Cell::Text),
            ]);
        }
        table
    }
}
