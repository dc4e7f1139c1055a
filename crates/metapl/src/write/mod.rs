//! Writes MetaPL, and its schemas.

mod resolved;
mod schema;
mod system;
mod tag;

pub use self::schema::schemas;
pub use self::system::write_system;
pub use self::tag::Tag;
