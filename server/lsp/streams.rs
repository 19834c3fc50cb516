//! Standard input and output for the server.
//!
//! Tokio's own streams pass each message through another thread, which nearly doubles the time of a keystroke. So
//! a pipe or a socket is used on this thread, once the system says that it is ready. It stays blocking, because
//! other processes may share it.

use std::pin::Pin;

use tokio::io::{AsyncRead, AsyncWrite};

pub type Stdin = Pin<Box<dyn AsyncRead>>;
pub type Stdout = Pin<Box<dyn AsyncWrite>>;

pub fn input() -> Stdin {
    #[cfg(unix)]
    if let Some(stream) = unix::input() {
        return Box::pin(stream);
    }
    Box::pin(tokio::io::stdin())
}

pub fn output() -> Stdout {
    #[cfg(unix)]
    if let Some(stream) = unix::output() {
        return Box::pin(stream);
    }
    Box::pin(tokio::io::stdout())
}

#[cfg(unix)]
mod unix {
    use std::io::{self, ErrorKind};
    use std::os::fd::{AsFd, OwnedFd};
    use std::pin::Pin;
    use std::task::{Context, Poll, ready};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{FileType, fstat};
    use rustix::io::retry_on_intr;
    use rustix::pipe::PIPE_BUF;
    use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
    use tokio::net::unix::pipe::{Receiver, Sender};

    /// One end of a pipe that is in blocking mode.
    pub struct Blocking<End>(End);

    pub fn input() -> Option<Blocking<Receiver>> {
        Receiver::from_owned_fd_unchecked(pollable(io::stdin())?).ok().map(Blocking)
    }

    pub fn output() -> Option<Blocking<Sender>> {
        Sender::from_owned_fd_unchecked(pollable(io::stdout())?).ok().map(Blocking)
    }

    fn pollable(stream: impl AsFd) -> Option<OwnedFd> {
        let kind = FileType::from_raw_mode(fstat(&stream).ok()?.st_mode);
        stream.as_fd().try_clone_to_owned().ok().filter(|_| matches!(kind, FileType::Fifo | FileType::Socket))
    }

    /// Polls the stream now. Tokio's readiness may be stale, and a blocking stream never reports `WouldBlock`.
    fn ensure_ready(stream: &impl AsFd, wanted: PollFlags) -> io::Result<()> {
        match retry_on_intr(|| poll(&mut [PollFd::new(stream, wanted)], Some(&Timespec::default())))? {
            0 => Err(ErrorKind::WouldBlock.into()),
            _ => Ok(()),
        }
    }

    impl AsyncRead for Blocking<Receiver> {
        fn poll_read(
            self: Pin<&mut Self>,
            context: &mut Context,
            buffer: &mut ReadBuf,
        ) -> Poll<io::Result<()>> {
            let pipe = &mut self.get_mut().0;
            while pipe.try_io(|| ensure_ready(pipe, PollFlags::IN)).is_err_and(would_block) {
                ready!(pipe.poll_read_ready(context))?;
            }
            Pin::new(pipe).poll_read(context, buffer)
        }
    }

    impl AsyncWrite for Blocking<Sender> {
        fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
            let pipe = &self.0;
            while pipe.try_io(|| ensure_ready(pipe, PollFlags::OUT)).is_err_and(would_block) {
                ready!(pipe.poll_write_ready(context))?;
            }
            // A ready pipe is sure to have room for only `PIPE_BUF` bytes, and more could block.
            Poll::Ready(pipe.try_write(&bytes[..bytes.len().min(PIPE_BUF)]))
        }

        fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
            Poll::Ready(Ok(()))
        }

        fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
            Poll::Ready(Ok(()))
        }
    }

    fn would_block(error: io::Error) -> bool {
        error.kind() == ErrorKind::WouldBlock
    }
}
