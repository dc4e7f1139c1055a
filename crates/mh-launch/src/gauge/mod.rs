//! Measures hosts, links and launchers.
