// Apart from markov.h, so that code compiled per instruction set can include it.
#pragma once

namespace coregp {

// How a Markov process moves from one site to the next: as a Matérn process, not at all, in
// proportion to the input, or by starting afresh.
enum class MarkovKind { matern, constant, linear, white };

}  // namespace coregp
