\name{doctor}
\alias{doctor}
\alias{recommend}
\title{Will This Environment Use the GPU?}
\description{
\code{doctor()} examines the machine and a Python environment, names the one thing to fix first, and
gives the fix as R code. \code{recommend()} finds the newest build of a framework that runs here.
Neither uses the network or changes anything.
}
\usage{
doctor(python = NULL, framework = NULL, probe = FALSE, driver = NULL,
       gpu = NULL, timeout = NULL, strict = FALSE)

recommend(framework = "torch", python = NULL, driver = NULL, gpu = NULL,
          os = NULL, python_version = NULL, timeout = NULL, strict = FALSE)
}
\arguments{
\item{python}{An interpreter or an environment's folder. By default, what
  \code{\link{which_python}} gives.}
\item{framework}{One of \code{"torch"}, \code{"jax"}, \code{"tensorflow"}, \code{"xgboost"},
  \code{"lightgbm"}, \code{"cupy"} and \code{"onnxruntime"}. By default, \code{doctor()} judges
  those that are installed.}
\item{probe}{Also prove each GPU with real work?}
\item{driver}{Suppose this NVIDIA driver, such as \code{580} or \code{"580.95.05"}; \code{NA} for
  none.}
\item{gpu}{Suppose these GPUs: product names, compute capabilities or gfx targets, as strings.}
\item{os}{Suppose \code{"linux"}, \code{"windows"} or \code{"macos"}.}
\item{python_version}{Suppose this version of Python, such as \code{"3.12"}.}
\item{timeout}{Seconds that the drivers may take.}
\item{strict}{Treat warnings as errors?}
}
\details{
Drivers are called only in child processes, so one that hangs or crashes cannot take R with it. An
interrupt takes effect once those processes have ended, at the latest after the timeout.
}
\value{A \link[=gpuready_report]{report}. A GPU that does not work is an answer, not an error.}
\examples{
report <- doctor()
report
report$cause

recommend(driver = 580, gpu = "RTX 4090", os = "windows", python_version = "3.12")
}
