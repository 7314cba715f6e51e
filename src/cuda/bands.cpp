#include "bands.hpp"

namespace keepif::detail::gpu {

namespace {

// A repeated band leaves half of a launch's list to other columns.
constexpr int most_repeated_strips = max_strips / 2;

}  // namespace

band_rule::band_rule(const device_shape& device, const budget& room, const table_view& t, int slice,
                     std::int64_t bands, int least_strips)
    : slice_bytes(slice), most_strips(max_strips) {
  const std::int64_t widest = std::min<std::int64_t>(t.widest(), slice_bytes);
  const std::int64_t tiles = t.capacity() / room.longest_tile(t, slice_bytes) + 1;
  // Each tile of each band has a status word.
  most_bands =
      static_cast<int>(std::clamp<std::int64_t>(std::min(bands, room.tiles / tiles), 1, 1 << 20));

  std::int64_t strips = 0;
  for (const plane& p : columns_of(t)) strips += p.run * cuda::ceil_div(p.bytes, slice_bytes);
  // Two bands are held back for what is left over from the others.
  const std::int64_t allowed = std::max(most_bands - 2, 1);
  const auto wanted =
      std::clamp<std::int64_t>(device.move_blocks * tuning.band_waves / tiles, 1, allowed);
  // A band holds whole strips, and narrow ones should join a wide one, so there is some slack.
  const std::int64_t least_bytes =
      tuning.band_bytes * std::max(least_strips / tuning.band_strips, 1);
  band_bytes = std::max({least_bytes, std::max(t.row_bytes / wanted, widest) + widest / 2,
                         t.row_bytes / allowed + widest});
  const auto most =
      std::clamp<std::int64_t>(cuda::ceil_div(strips, wanted), least_strips, max_strips);
  // Bands get about equal numbers of strips.
  band_strips =
      static_cast<int>(strips == 0 ? 1 : cuda::ceil_div(strips, cuda::ceil_div(strips, most)));
}

band_cutter::band_cutter(const table_view& t, const band_rule& rule, move_args& args)
    : table_(t),
      rule_(rule),
      strips_(args.strips),
      bands_(args.bands),
      column_(t.capacity() > 0 ? 0 : t.planes.size()) {
  if (t.widest() > rule.slice_bytes) note(path::sliced_rows);
}

bool band_cutter::next() {
  clear(strips_);
  bands_ = {};
  widest_strip_ = 0;
  wide_ = false;
  while (!finished() && strips_.count < rule_.most_strips) {
    const bool repeats = bands_.count > bands_.listed;
    if (const repetition found = repeatable(); found.times > 1) {
      if (repeats || strips_.count + found.strips > rule_.most_strips ||
          bands_.count + 2 > rule_.most_bands) {
        break;
      }
      add_repeated(found);
    } else {
      if (bands_.count < rule_.most_bands && band_is_full()) open_band();
      if (repeats && bands_.repeated == bands_.listed - 1) break;
      add_strip();
    }
    if (done_ == column().run * slices()) column_ += column().run, done_ = 0;
  }
  if (!finished()) note(path::several_launches);
  if (bands_.count > 1) note(bands_.count > bands_.listed ? path::repeated_band : path::bands);
  return strips_.count > 0;
}

payload band_cutter::widest_band() const {
  payload widest{table_.capacity(), 0, 0};
  for (int b = 0; b < bands_.listed; ++b) {
    const auto [first, last] = bands_.strips_of(b);
    if (strips_.bytes(first, last) > widest.row_bytes) {
      widest = {widest.capacity, strips_.bytes(first, last), last - first};
    }
  }
  return widest;
}

std::int64_t band_cutter::step_in(const table_view& other) const {
  if (bands_.count == bands_.listed) return 0;
  return first_repeat_.in(other)-strip_in(other, bands_.first_strip[bands_.repeated]);
}

std::int64_t band_cutter::slices() const {
  return column().bytes <= rule_.slice_bytes ? 1
                                             : cuda::ceil_div(column().bytes, rule_.slice_bytes);
}

band_cutter::origin band_cutter::next_origin() const {
  return {column_ + done_ / slices(), done_ % slices() * rule_.slice_bytes};
}

int band_cutter::next_bytes() const {
  return static_cast<int>(
      std::min<std::int64_t>(rule_.slice_bytes, column().bytes - next_origin().offset));
}

// The unit that repeats is a slice if a plane has very many, and otherwise a plane.
band_cutter::repetition band_cutter::repeatable() const {
  const int most = std::min(most_repeated_strips, rule_.most_strips);
  const std::int64_t each = slices();
  if (rule_.most_bands < 2 ||
      column().run * each - done_ <= std::max(most, rule_.most_strips - strips_.count))
    return {};
  const bool by_slice = each > most;
  if (!by_slice && done_ % each != 0) return {};
  const std::int64_t unit_strips = by_slice ? 1 : each;
  const std::int64_t unit_bytes = by_slice ? rule_.slice_bytes : column().bytes;
  const std::int64_t left =
      by_slice ? column().bytes / rule_.slice_bytes - done_ % each : column().run - done_ / each;
  const std::int64_t units = std::max<std::int64_t>(
      std::min(std::min(rule_.band_strips, most) / unit_strips, rule_.band_bytes / unit_bytes), 1);
  return {static_cast<int>(units * unit_strips), left / units};
}

bool band_cutter::band_is_full() const {
  if (bands_.count == 0) return true;
  if (bands_.count > bands_.listed && bands_.repeated == bands_.listed - 1) return true;
  const auto [first, last] = bands_.strips_of(bands_.listed - 1);
  return last - first >= rule_.band_strips ||
         strips_.bytes(first, last) + next_bytes() > rule_.band_bytes;
}

void band_cutter::open_band() {
  ++bands_.count;
  ++bands_.listed;
}

void band_cutter::add_strip() {
  const origin found = next_origin();
  const int bytes = next_bytes();
  origins_[gpu::add_strip(strips_, found.in(table_), column().bytes, bytes)] = found;
  bands_.first_strip[bands_.listed] = static_cast<std::uint8_t>(strips_.count);
  widest_strip_ = std::max(widest_strip_, bytes);
  wide_ = wide_ || bytes < column().bytes || has_long_rows(column());
  ++done_;
}

void band_cutter::add_repeated(repetition wanted) {
  wide_ = true;
  bands_.repeated = bands_.listed;
  open_band();
  for (int i = 0; i < wanted.strips; ++i) add_strip();
  first_repeat_ = next_origin();
  const auto repeats =
      static_cast<int>(std::min<std::int64_t>(wanted.times - 1, rule_.most_bands - bands_.count));
  bands_.count += repeats;
  bands_.step = step_in(table_);
  done_ += std::int64_t{repeats} * wanted.strips;
}

tiling band_tiling(const device_shape& device, const budget& room, const payload& load,
                   int max_rows, int bands) {
  device_shape share = device;
  share.multiprocessors = std::max(device.multiprocessors / bands, 1);
  share.move_blocks = std::max(device.move_blocks / bands, 1);
  return make_tiling(share, room, load, max_rows);
}

int share_blocks(const device_shape& device, std::int64_t capacity, move_args& args) {
  const std::int64_t bands = args.bands.count;
  const std::int64_t tiles =
      std::max<std::int64_t>(args.tiles.blocks, cuda::ceil_div(capacity, args.tiles.max_rows));
  args.core_blocks = static_cast<int>(
      std::min<std::int64_t>(args.tiles.core_blocks * bands, device.multiprocessors));
  return static_cast<int>(std::min<std::int64_t>(tiles * bands, device.move_blocks));
}

}  // namespace keepif::detail::gpu
