\name{probe}
\alias{probe}
\alias{devices}
\title{Does Each GPU Really Work?}
\description{
\code{probe()} runs work with known answers on each device, in child processes. \code{devices()}
lists the devices, and runs nothing on them.
}
\usage{
probe(device = NULL, backend = NULL, level = NULL, duration = NULL,
      framework = NULL, python = NULL, timeout = NULL, strict = FALSE)

devices(backend = NULL, timeout = NULL)
}
\arguments{
\item{device}{Ids such as \code{"cuda:1"}, UUIDs, or GPU numbers from 0. By default, every GPU.}
\item{backend}{One of \code{"cuda"}, \code{"hip"}, \code{"opencl"} and \code{"cpu"}.}
\item{level}{\code{"quick"}, the default, or \code{"full"}, which loads the device for a while.}
\item{duration}{Seconds for the full level, which it implies.}
\item{framework}{Also train with this framework; see \code{\link{doctor}}.}
\item{python}{The environment that has the framework. By default, what \code{\link{which_python}}
  gives.}
\item{timeout}{Seconds that it may all take. An interrupt takes effect once the work has ended.}
\item{strict}{Treat warnings as errors?}
}
\value{
\code{probe()} gives a \link[=gpuready_report]{report}. \code{devices()} gives a data frame with the
columns \code{id}, \code{name}, \code{uuid} and \code{gpu}.
}
\examples{
devices(backend = "cpu")
probe(backend = "cpu")$devices
}
