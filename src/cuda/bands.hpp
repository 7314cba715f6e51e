// Shares the bytes of a row between launches, and within a launch between bands.
//
// Different bytes of a row move independently. A band is some adjacent strips, and a block moves
// one tile of one band at a time. So a table with few rows but many bytes in each still fills the
// GPU.
#pragma once

#include <cstdint>
#include <span>

#include "geometry.hpp"

namespace keepif::detail::gpu {

// A column with very many slices or planes is not listed whole. One band of it is, and that band is
// repeated at even steps through the column.
struct band_list {
  int count;          // with the repeats, which come last
  int listed;         // without them
  int repeated;       // one of those
  std::int64_t step;  // in bytes
  std::uint8_t first_strip[max_strips + 1];

  [[nodiscard]] KEEPIF_HOST_DEVICE strip_range strips_of(int listed_band) const {
    return {first_strip[listed_band], first_strip[listed_band + 1]};
  }
};

// What a kernel that moves rows by a finished first pass is told.
struct move_args {
  scratch memory;
  tiling tiles;     // of one band
  int core_blocks;  // of all bands together
  band_list bands;
  strip_list strips;
};

struct band_rule {
  int slice_bytes;  // wider rows are cut into slices
  int most_bands;   // in a launch
  int most_strips;  // in a launch
  std::int64_t band_bytes;
  int band_strips;

  // Bands grow from `least_strips` as far as a full table leaves enough of them for every block.
  band_rule(const device_shape& device, const budget& room, const table_view& t, int slice,
            std::int64_t bands, int least_strips = tuning.band_strips);
  band_rule(const device_shape& device, const budget& room, const table_view& t)
      : band_rule(device, room, t, room.slice_bytes(t), max_capacity) {}
};

// Walks through a table's strips, a launch at a time.
class band_cutter {
 public:
  band_cutter(const table_view& t, const band_rule& rule, move_args& args);

  // Fills in the strips and bands of the next launch, if there is one.
  bool next();
  [[nodiscard]] bool finished() const { return column_ == table_.planes.size(); }

  // Of the launch: the widest strip, and the band with the most bytes.
  [[nodiscard]] int widest_strip() const { return widest_strip_; }
  [[nodiscard]] payload widest_band() const;
  // Whether it has slices, long rows or a repeated band.
  [[nodiscard]] bool is_wide() const { return wide_; }

  // The same in another table with the same columns.
  [[nodiscard]] char* strip_in(const table_view& other, int strip) const {
    return origins_[strip].in(other);
  }
  [[nodiscard]] std::int64_t step_in(const table_view& other) const;

 private:
  struct origin {
    std::size_t plane;
    std::int64_t offset;

    [[nodiscard]] char* in(const table_view& t) const { return t.planes[plane].data + offset; }
  };

  struct repetition {
    int strips;
    std::int64_t times;
  };

  [[nodiscard]] const plane& column() const { return table_.planes[column_]; }
  [[nodiscard]] std::int64_t slices() const;
  [[nodiscard]] origin next_origin() const;
  [[nodiscard]] int next_bytes() const;
  [[nodiscard]] repetition repeatable() const;
  [[nodiscard]] bool band_is_full() const;
  void open_band();
  void add_strip();
  void add_repeated(repetition wanted);

  const table_view& table_;
  const band_rule& rule_;
  strip_list& strips_;
  band_list& bands_;
  std::size_t column_;     // its first plane
  std::int64_t done_ = 0;  // strips of that column
  int widest_strip_ = 0;
  bool wide_ = false;
  origin origins_[max_strips];
  origin first_repeat_{};
};

// Where a launch's strips lie in up to `Tables` other tables.
template <int Tables = 1, int Room = max_strips>
struct target_list {
  std::int64_t step[Tables];
  char* data[Room];  // [strip][table]

  void aim(const band_cutter& cut, int strips, std::span<const table_view> tables) {
    for (int i = 0; i < static_cast<int>(tables.size()); ++i) {
      step[i] = cut.step_in(tables[i]);
      for (int s = 0; s < strips; ++s) data[s * tables.size() + i] = cut.strip_in(tables[i], s);
    }
  }
};

// The tiling of each of `bands` bands like `load`, whose widest strip allows tiles of `max_rows`.
tiling band_tiling(const device_shape& device, const budget& room, const payload& load,
                   int max_rows, int bands);

// Completes `args`, whose tiles and bands are set, and returns the blocks to launch.
int share_blocks(const device_shape& device, std::int64_t capacity, move_args& args);

}  // namespace keepif::detail::gpu
