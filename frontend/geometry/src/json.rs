//! Reads the server's JSON with little code for each type.
//!
//! serde_json compiles a copy of its parser into every type that it reads, and a second way to read
//! each struct, from an array. Here the text is parsed once, and a type is shown only what it asks for.

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::{Error, Value};

/// The value that `text` holds.
pub fn read<T: DeserializeOwned>(text: &[u8]) -> Result<T, Error> {
    T::deserialize(Node(&parse(text)?))
}

fn parse(text: &[u8]) -> Result<Value, Error> {
    serde_json::from_slice(text)
}

#[derive(Clone, Copy)]
struct Node<'a>(&'a Value);

impl<'a> Node<'a> {
    #[inline(never)]
    fn entries(self) -> Result<Entries<'a>, Error> {
        let rest = self.0.as_object().ok_or_else(|| Error::custom("expected an object"))?.iter();
        Ok(Entries { rest, value: &Value::Null })
    }

    #[inline(never)]
    fn items(self) -> Result<Items<'a>, Error> {
        Ok(Items(self.0.as_array().ok_or_else(|| Error::custom("expected an array"))?.iter()))
    }
}

impl<'de> Deserializer<'de> for Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(negative)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => visitor.visit_str(text),
            Value::Array(_) => visitor.visit_seq(self.items()?),
            Value::Object(_) => visitor.visit_map(self.entries()?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.items()?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self.entries()?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(StrDeserializer::new(variant)),
            _ => visitor.visit_enum(MapAccessDeserializer::new(self.entries()?)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct identifier
    }
}

struct Entries<'a> {
    rest: serde_json::map::Iter<'a>,
    /// The value of the key that was read last.
    value: &'a Value,
}

impl<'a> Entries<'a> {
    #[inline(never)]
    fn advance(&mut self) -> Option<&'a str> {
        let (key, value) = self.rest.next()?;
        self.value = value;
        Some(key)
    }
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.advance().map(|key| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(Node(self.value))
    }
}

struct Items<'a>(std::slice::Iter<'a, Value>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.0.next().map(|item| seed.deserialize(Node(item))).transpose()
    }
}

#[cfg(test)]
mod tests {
    use ridgeline_model::report::CaseReport;
    use ridgeline_model::{
        Arithmetic, CaseKernel, Limit, Nanos, Params, Report, Roof, RoofOrigin, TimeRange,
    };

    use super::*;

    #[test]
    fn a_report_comes_back_with_its_enums_flattened_parts_and_exact_numbers() {
        let params = [("z", 0.1_f64.into()), ("a", (-3_i64).into()), ("m", "text".into())];
        let case = CaseReport {
            params: Params::from(params.map(|(name, value)| (name.to_owned(), value))),
            time_ns: Some(2.0),
            kernels: vec![CaseKernel::default()],
            ..CaseReport::default()
        };
        let mut report = Report {
            extent: Some(TimeRange::new(Nanos(-1), Nanos(i64::MAX))),
            measurements: vec![case],
            ..Report::default()
        };
        let limit = Limit::Compute(Arithmetic::Bf16);
        report.roofline.roofs.push(Roof { limit, rate: 1e15 / 3.0, origin: RoofOrigin::Counters });
        let back: Report = read(&serde_json::to_vec(&report).unwrap()).unwrap();
        assert!(back.measurements[0].params.keys().eq(["z", "a", "m"]));
        assert_eq!(back, report);
    }

    #[test]
    fn an_unknown_field_is_skipped_and_a_wrong_shape_is_an_error() {
        let range = |text: &str| read::<TimeRange>(text.as_bytes()).map_err(|it| it.to_string());
        let whole = serde_json::to_string(&TimeRange::default()).unwrap();
        assert_eq!(range(&whole.replace('{', r#"{"new":[{}],"#)), Ok(TimeRange::default()));
        assert_eq!(range("[0, 0]"), Err("expected an object".to_owned()));
        assert!(range("{}").unwrap_err().contains("missing field"));
    }
}
