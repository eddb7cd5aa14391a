//! The formats that annotation tools export.

mod annotation;
pub mod brat;
pub mod doccano;
pub mod label_studio;
pub mod prodigy;
