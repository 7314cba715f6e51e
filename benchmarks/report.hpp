#pragma once

#include <ostream>
#include <span>

#include "cell.hpp"

namespace bench {

// The fastest rival's time over keepif's, called in the same way; NaN if no rival was timed.
struct margin {
  double ratio = not_timed;
  const timing* rival = nullptr;
};
margin margin_over_rivals(const result& r);
// keepif's time over that of the same job through compact, where that was timed.
double relative_to_compact(const result& r);
double geometric_mean(std::span<const double> values);

void print_result(const result& r, bool every_method);
void print_worst(std::span<const result> results);
// For random cells, in place of print_worst.
void print_drawn(std::span<const result> results);
void print_unbuilt(std::span<const result> results);
void print_targets(std::span<const result> results, double call_overhead_us);

void write_csv_header(std::ostream& out);
void write_csv(std::ostream& out, const result& r);

}  // namespace bench
