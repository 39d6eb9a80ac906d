# Cycles in one input, from the periodogram.

# The periods of the peaks, taken in turn by power and by power times frequency. A drift has more
# power than most cycles, but only at low frequencies.
strongest_periods <- function(time, values, by_output) {
  peaks <- spectral_peaks(time, values, by_output)
  peaks$period[unique(c(rbind(order(-peaks$power), order(-peaks$power / peaks$period))))]
}

# The local maxima of the outputs' summed periodogram, each with its `period`, its `power` and its
# `prominence` over the frequencies around it. Irregular times are binned.
spectral_peaks <- function(time, values, by_output) {
  extent <- diff(range(time))
  n_bins <- min(4L * max(lengths(by_output)), 2L^16)
  if (extent == 0 || n_bins < 32) {
    return(list(period = numeric(), power = numeric(), prominence = numeric()))
  }
  size <- stats::nextn(8L * n_bins)
  bin <- 1L + round((time - min(time)) / extent * (n_bins - 1L))
  power <- numeric(size)
  for (i in by_output[lengths(by_output) > 2]) {
    series <- numeric(size)
    residual <- stats::.lm.fit(cbind(1, bin[i]), values[i])$residuals
    series[sort(unique(bin[i]))] <- rowsum(residual, bin[i])
    power <- power + Mod(stats::fft(series))^2 / length(i)
  }
  # Cycles over the record, up to the Nyquist rate of evenly spread times.
  cycles <- (seq_len(size) - 1) * (n_bins - 1) / size
  is_peak <- c(FALSE, diff(sign(diff(power))) < 0, FALSE) & cycles > 1.5 & cycles < n_bins / 8
  peaks <- which(is_peak)
  peaks <- utils::head(peaks[order(-power[peaks] * cycles[peaks])], 30)
  background <- vapply(
    peaks,
    function(k) {
      stats::median(power[max(2, floor(k / 1.6)):min(size, ceiling(1.6 * k) + 16)])
    },
    1
  )
  list(
    period = extent / cycles[peaks],
    power = power[peaks],
    prominence = power[peaks] / background
  )
}
