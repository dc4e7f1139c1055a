//! The instrument's side of the conversation: a line in, a line out, until stdin ends.

use std::io::{self, Write};
use std::sync::Arc;
use std::{env, thread};

use crate::wire::{self, Token};
use crate::{REPLY_PREFIX, kernel};

pub fn serve() -> io::Result<()> {
    let reply = |text: &str| writeln!(io::stdout(), "{REPLY_PREFIX}{text}");
    reply("ready")?;
    let mut agent = Agent { token: 0, spinning: Arc::new(()) };
    for line in io::stdin().lines() {
        let answer = agent.obey(&Vec::from_iter(line?.split(' ')));
        reply(&answer.unwrap_or_else(|cause| format!("failed {cause}")))?;
    }
    Ok(())
}

struct Agent {
    token: Token,
    /// Threads spin until this is replaced.
    spinning: Arc<()>,
}

impl Agent {
    fn obey(&mut self, order: &[&str]) -> Result<String, Box<dyn std::error::Error>> {
        Ok(match *order {
            ["listen", token] => {
                self.token = token.parse()?;
                format!("{} {}", own_address(), wire::listen(self.token)?)
            }
            ["speed"] => kernel::speed().to_string(),
            ["latency", host, port] => wire::latency(host, port.parse()?, self.token)?.to_string(),
            ["flow", host, port] => {
                wire::flow(host, port.parse()?, self.token)?.map(|it| it.to_string()).join(" ")
            }
            ["spin", threads] => {
                self.spinning = Arc::new(());
                for _ in 0..threads.parse()? {
                    let spinning = Arc::downgrade(&self.spinning);
                    thread::Builder::new().spawn(move || while spinning.strong_count() > 0 {})?;
                }
                threads.to_owned()
            }
            _ => return Err("an unknown order".into()),
        })
    }
}

/// The name that ssh was given may be an alias that only the user's own machine knows.
fn own_address() -> String {
    let connection = env::var("SSH_CONNECTION").unwrap_or_default();
    let name = || rustix::system::uname().nodename().to_string_lossy().into_owned();
    connection.split(' ').nth(2).map_or_else(name, str::to_owned)
}
