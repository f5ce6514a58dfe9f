//! A bar for each device, divided by where its time went.

use indexmap::IndexMap;
use ridgeline_model::report::DeviceReport;
use ridgeline_model::units::{counted, percent};
use ridgeline_model::{Cause, Nanos};

use crate::drawing::Marker;
use crate::legend::Symbol;
use crate::table::Cell;
use crate::{
    Anchor, Chart, Colour, Drawing, Hotspot, Path, Point, Rect, Table, Text, lettering, names,
};

/// A smaller share of the span is too thin to see, so the key leaves it out.
const LEAST_LISTED: f64 = 0.001;
/// More devices than this take a line each and share a key, or the findings would be out of sight.
const MOST_IN_FULL: usize = 4;

/// Each device's span as kernels and causes of stalls.
pub struct TimeSplit(pub Vec<DeviceReport>);

/// The parts that add up to a device's span.
fn parts(device: &DeviceReport) -> Vec<(&'static str, Colour, Nanos)> {
    let exposed = device.exposed_communication_ns;
    let lost = |cause: Cause, time| (cause.label(), Colour::Cause(cause), time);
    let mut parts = vec![
        ("Kernels", Colour::Kernel, device.kernel_ns - exposed),
        lost(Cause::ExposedCommunication, exposed),
    ];
    parts.extend(device.stalls.iter().map(|stall| lost(stall.cause, stall.ns)));
    parts.retain(|(_, _, time)| *time > Nanos::ZERO);
    parts
}

impl Chart for TimeSplit {
    fn title(&self) -> String {
        "Where the time went".to_owned()
    }

    fn draw(&self, width: f64) -> Drawing {
        let mut drawing = Drawing::new(width);
        if self.0.len() > MOST_IN_FULL {
            draw_lines(&mut drawing, &self.0);
            draw_key(&mut drawing, &self.0);
            return drawing;
        }
        for device in &self.0 {
            if drawing.height > 0.0 {
                drawing.strip(12.0);
            }
            draw_heading(&mut drawing, device);
            let bar = drawing.strip(24.0);
            draw_bar(&mut drawing, device, bar);
            draw_key(&mut drawing, std::slice::from_ref(device));
        }
        drawing
    }

    fn table(&self) -> Table {
        let mut table = Table::new(&["device", "part", "ns"]);
        for device in &self.0 {
            for (label, _, time) in parts(device) {
                table.push(&[
                    Cell::Text(&device.id),
                    Cell::Text(label),
                    Cell::Number(time.as_f64()),
                ]);
            }
        }
        table
    }
}

fn title(device: &DeviceReport) -> String {
    let model = device.name.as_deref().map(|name| format!(" · {}", names::short_device(name)));
    format!("GPU {}{}", device.id, model.unwrap_or_default())
}

fn draw_heading(drawing: &mut Drawing, device: &DeviceReport) {
    let level = drawing.strip(22.0).centre().y;
    let totals = match device.kernel_count {
        0 => format!("No kernels in {}", device.span_ns),
        count => format!("{} in {}", counted(count, "kernel"), device.span_ns),
    };
    let room = drawing.width - lettering::width(&totals) - 8.0;
    let title = lettering::shorten(&title(device), room);
    drawing.add(Text::new(title, Point::new(0.0, level), Anchor::Start));
    drawing.add(Text::new(totals, Point::new(drawing.width, level), Anchor::End).muted());
}

/// Each device's number, bar and span on one line.
fn draw_lines(drawing: &mut Drawing, devices: &[DeviceReport]) {
    let name = |device: &DeviceReport| format!("GPU {}", device.id);
    let span = |device: &DeviceReport| device.span_ns.to_string();
    let left = lettering::widest(devices.iter().map(name)) + 8.0;
    let right = drawing.width - lettering::widest(devices.iter().map(span)) - 8.0;
    for device in devices {
        let line = drawing.strip(18.0);
        let level = line.centre().y;
        drawing.add(Text::new(name(device), Point::new(0.0, level), Anchor::Start));
        drawing.add(Text::new(span(device), Point::new(line.right, level), Anchor::End).muted());
        draw_bar(drawing, device, Rect::new(left, level - 7.0, right, level + 7.0));
    }
}

fn draw_bar(drawing: &mut Drawing, device: &DeviceReport, bar: Rect) {
    let mut left = bar.left;
    for (label, colour, time) in parts(device) {
        let share = time.share_of(device.span_ns);
        let area = Rect { left, right: left + share * bar.width(), ..bar };
        left = area.right;
        // A gap sets neighbours apart where their colours do not.
        let gap = if area.width() > 4.0 { 1.5 } else { 0.0 };
        drawing.add(Path::rect(Rect { right: area.right - gap, ..area }).fill(colour));
        let hotspot = Hotspot::new(area, label)
            .detail("Device", title(device))
            .detail("Time", time.to_string())
            .detail("Share of the span", percent(share));
        drawing.hotspots.push(hotspot);
    }
}

/// Each part's share of the devices' spans together. It lists whatever shows in any of their bars.
fn draw_key(drawing: &mut Drawing, devices: &[DeviceReport]) {
    let mut totals = IndexMap::new();
    for device in devices {
        for (label, colour, time) in parts(device) {
            let (_, total, shows) = totals.entry(label).or_insert((colour, Nanos::ZERO, false));
            *total += time;
            *shows |= time.share_of(device.span_ns) >= LEAST_LISTED;
        }
    }
    let spans = devices.iter().map(|device| device.span_ns).sum();
    let listed = totals.into_iter().filter(|(_, (.., shows))| *shows);
    drawing.strip(6.0);
    drawing.legend(listed.map(|(label, (colour, time, _))| {
        let words = format!("{label} {} ({time})", percent(time.share_of(spans)));
        (Symbol::solid(Marker::Square, colour), words)
    }));
}
