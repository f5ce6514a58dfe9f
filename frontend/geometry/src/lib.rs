//! The arithmetic and text logic behind the pages, with no DOM, so that it is tested natively.
//!
//! A [`Chart`] lays itself out for a width as a [`Drawing`] of paths and texts, which the pages
//! turn into SVG.

pub mod charts;
pub mod code;
pub mod collectives;
pub mod dropped;
pub mod form;
pub mod json;
pub mod listing;
pub mod names;
pub mod pins;
pub mod text;
pub mod ticks;
pub mod viewport;

mod drawing;
mod frame;
mod labels;
mod legend;
mod lettering;
mod plane;
mod rows;
mod scale;
mod table;

pub use charts::Chart;
pub use drawing::{Anchor, Colour, Drawing, Hotspot, Path, Shape, Text};
pub use lettering::FONT_SIZE;
pub use plane::{Point, Rect};
pub use scale::{Interval, Scale};
pub use table::Table;
