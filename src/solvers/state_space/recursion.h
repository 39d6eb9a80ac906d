// The Kalman filter and its adjoint. They are compiled once per instruction set, so only plain
// pointers cross this boundary.
//
// The state has a block per component, each block has slots, and each slot has an entry for each of
// the component's latent processes, of which an output is a weighted sum.
// A Matérn component of order b is a cascade of b first-order filters, x_0 driven by white noise
// and x_(a+1) by x_a, whose last slot is observed. A cycle doubles the slots and rotates one half
// into the other.
#pragma once

#include "kernels/markov_kind.h"
#include "linalg/routines.h"

namespace coregp::state_space {

// Arrays are padded with zeros to whole packs.
constexpr Size padded(const Size size) { return (size + kPack - 1) / kPack * kPack; }

using Kind = MarkovKind;

struct Block {
  Kind kind;
  Size order;   // b: 1, 2 or 3
  Size phases;  // 2 with a cycle, else 1
  Size first_slot;
  Size first_entry;
  Size n_processes;  // the entries of each slot
  double rate;       // √(2ν) / length scale
  double frequency;  // 2π / period
};

// The weight of one entry of the state in one output.
struct Loading {
  Size entry;
  double weight;
  Kind kind;       // of the entry's block
  Size parameter;  // that the weight is, or -1
};

// With d entries in the state, matrices have d columns of padded(d) rows.
struct Chain {
  const Block* blocks;
  Size n_blocks;
  Size n_slots;
  Size d;
  const Loading* loadings;
  const Size* first_loading;  // output p has those from first_loading[p] up to first_loading[p + 1]
  const double* b;      // the covariance of each block's processes, for every pair of its slots
  const double* masks;  // a column per slot: 1 at its entries
};

struct Event {
  double step;    // the time since the previous site; negative within a site; infinite at the start
  double time;    // the loading of a linear component
  double noise;   // infinite for a point that is only predicted
  double nugget;  // the loading of a white component
  int output;
};

// Forward, the covariance P and the means; backward, their adjoints N and r. `square` is
// padded(d) x padded(d), and `means` is padded(n_columns) x d.
struct State {
  double* square;
  double* means;
  Size n_columns;
};

// What the filter leaves for each event. With h the event's loading on the state:
struct Tape {
  double* innovation;  // padded(n_columns): the data on entry; then the data less h' m
  double* gain;        // padded(d): P h
  double* variance;    // h' P h
  // If not null, one after the other: P and the means after each step, and before each event their
  // columns for each of its loadings that is a parameter.
  double* states;
};

// What the adjoint leaves, besides turning each innovation v into v - r' P h.
struct Adjoints {
  double* explained;     // for each event: h' P N P h
  double* adjoint_gain;  // if not null, padded(d) for each event: N P h
  // The gradient, summed over data columns, if the tape has states:
  double* by_b;          // adds twice that for Chain::b
  double* by_blocks;     // adds those for each block's rate and frequency
  double* by_parameter;  // adds those for the loadings
  double* by_step;       // for each event
};

struct Events {
  const Event* data;
  Size count;
};

struct Recursions {
  void (*forward)(const Chain& chain, Events events, State state, Tape tape);
  void (*backward)(const Chain& chain, Events events, State adjoint, Tape tape, Adjoints out);
};

// For this processor, and a state of d entries.
Recursions recursions(Size d);
Recursions avx2_recursions(Size d);

}  // namespace coregp::state_space
