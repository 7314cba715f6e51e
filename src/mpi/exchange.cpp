// Migration: label and count the rows, agree that all will fit, then route, exchange and append.
#include <keepif/mpi.hpp>

#include <omp.h>

#include <algorithm>

#include "core/fail.hpp"
#include "core/validate.hpp"
#include "message_buffer.hpp"

namespace keepif::detail {

namespace {

// It tells tables apart whose columns do not correspond.
std::uint64_t columns_of(const table_view& t) {
  std::uint64_t hash = 0;
  for (const plane& p : t.planes) {
    hash = fingerprint(hash, {static_cast<std::uint64_t>(p.bytes) << 32 | p.column});
  }
  return hash;
}

std::optional<std::vector<int>> checked_peers(std::optional<std::vector<int>> peers,
                                              const network& ranks) {
  if (peers) {
    std::erase_if(*peers, [&](int peer) { return peer == MPI_PROC_NULL || peer == ranks.rank(); });
    for (const int peer : *peers) {
      if (peer < 0 || peer >= ranks.size()) {
        fail(errc::invalid_argument, "neighbour {} is not one of the {} ranks", peer, ranks.size());
      }
    }
    std::ranges::sort(*peers);
    peers->erase(std::ranges::unique(*peers).begin(), peers->end());
  }
  if ((peers ? std::ssize(*peers) : ranks.size()) > max_peers) {
    fail(errc::invalid_argument, "a rank can send to at most {} ranks; list its neighbours",
         max_peers);
  }
  return peers;
}

void check_room(const char* who, const char* remedy, std::int64_t needed, std::int64_t room) {
  if (needed <= room) return;
  throw error(
      errc::overflow,
      text("{} needs {} rows but has room for {}; no row was moved, so {} and repeat the call", who,
           needed, room, remedy),
      needed, room);
}

// Ranks that each started a thread for every core would spend their time waiting for each other's.
class thread_limit {
 public:
  explicit thread_limit(int most) { omp_set_num_threads(std::min(before_, most)); }
  thread_limit(const thread_limit&) = delete;
  thread_limit& operator=(const thread_limit&) = delete;
  ~thread_limit() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

}  // namespace

class exchange {
 public:
  exchange(bool gpu, MPI_Comm comm, const table& t, const mpi::settings& wanted)
      : ranks_(comm),
        threads_(ranks_.own_threads()),
        columns_(columns_of(t.view())),
        capacity_(t.capacity()),
        buffer_rows_(wanted.buffer_rows) {
    const bool same_columns = ranks_.from_first_rank(columns_) == columns_;
    const bool listed = wanted.neighbours.has_value();
    const bool same_mode = (ranks_.from_first_rank(listed) != 0) == listed;
    const bool staged = gpu && !wanted.cuda_aware;
    std::optional<std::vector<int>> peers;
    ranks_.agree(network::attempt([&] {
      if (!same_columns)
        fail(errc::table_mismatch, "the table's columns differ from those of rank 0");
      if (!same_mode)
        fail(errc::invalid_argument, "either every rank lists its neighbours, or none does");
      if (buffer_rows_ < 1 || buffer_rows_ > max_capacity) {
        fail(errc::invalid_argument, "buffer_rows is {} but must be from 1 to {}", buffer_rows_,
             max_capacity);
      }
      peers = checked_peers(wanted.neighbours, ranks_);
      space_ = gpu ? make_device_space() : make_host_space();
      make_map(gpu, peers);
      out_ = std::make_unique<message_buffer>(*space_, t.view(), buffer_rows_, map_.peer_count,
                                              std::min(map_.peer_count, max_outboxes), staged);
    }));
    const int sources = ranks_.connect(peers, t.row_bytes());
    ranks_.agree(network::attempt([&] {
      in_ = std::make_unique<message_buffer>(*space_, t.view(), buffer_rows_, sources, 1, staged);
    }));
  }

  [[nodiscard]] const peer_map& peers() const { return map_; }

  mpi::migration migrate(const call& c, const labelling& given) {
    const thread_limit limit(threads_);
    const labelling to =
        given.callable
            ? given
            : space_->erase({given.array.data, static_cast<int>(given.array.bytes)}, map_);
    std::int64_t rows = 0;
    std::int64_t staying = 0;
    std::ranges::fill(out_->layout.rows, 0);
    std::exception_ptr problem = network::attempt([&] {
      check_call(c, given);
      rows = count_departures(c, to, staying);
    });
    ranks_.trade_counts(out_->layout, in_->layout);
    mpi::migration moved{out_->layout.total_rows(), in_->layout.total_rows(), 0, 0};
    moved.discarded = rows - staying - moved.sent;
    moved.size = staying + moved.received;
    if (!problem) {
      problem = network::attempt([&] {
        const char* remedy = "make an exchanger with more buffer_rows";
        check_room("the send buffer", remedy, moved.sent, buffer_rows_);
        check_room("the receive buffer", remedy, moved.received, buffer_rows_);
        check_room("the table", "grow it", moved.size, c.table.capacity());
      });
    }
    ranks_.agree(problem);

    out_->layout.lay_out();
    in_->layout.lay_out();
    if (staying < rows && rounds_) pack_in_rounds(c, rows);
    if (staying < rows && !rounds_) {
      c.workspace->route(check_job(c), to, out_->open(0, map_.peer_count));
      c.workspace->set_size(c.table.size, staying, c.stream);
    }
    if (moved.sent > 0) {
      out_->copy_for_mpi(c.stream);
      space_->wait(c.stream);
    }
    ranks_.trade_rows(out_->for_mpi(), out_->layout, in_->for_mpi(), in_->layout);
    in_->copy_from_mpi(c.stream);
    for (int source = 0; source < in_->layout.peers(); ++source) {
      in_->counts()[source] = in_->layout.rows[source];
      if (in_->layout.rows[source] > 0)
        c.workspace->append(c.table, in_->open(source, 1)[0], c.stream);
    }
    return moved;
  }

 private:
  // With more peers than a split has outboxes, the rows' labels are a table of their own.
  struct round_memory {
    memory_space::memory labels;
    memory_space::memory counters;  // for each peer, and then the count of that table
    table noted;
    std::unique_ptr<backend, backend_deleter> workspace;
  };

  void make_map(bool gpu, const std::optional<std::vector<int>>& peers) {
    const int count = peers ? static_cast<int>(peers->size()) : ranks_.size();
    peers_ = space_->allocate(count * sizeof(int));
    map_ = {ranks_.rank(), count, peers ? static_cast<int*>(peers_.get()) : nullptr, nullptr,
            nullptr};
    if (peers) {
      space_->copy(peers_.get(), peers->data(), count * sizeof(int), nullptr);
      space_->wait(nullptr);
    }
    if (count <= max_outboxes) return;
    const auto labels = space_->allocate(capacity_ * sizeof(std::int16_t));
    const auto counters = space_->allocate((count + 1) * sizeof(std::int64_t));
    map_.noted = static_cast<std::int16_t*>(labels.get());
    map_.counters = static_cast<unsigned long long*>(counters.get());
    const table noted(capacity_, map_.counters + count, {map_.noted});
    rounds_ = std::make_unique<round_memory>(round_memory{labels, counters, noted, {}});
    rounds_->workspace.reset(make_backend(noted, {gpu}));
  }

  // Checks all that could otherwise fail after the ranks have agreed.
  void check_call(const call& c, const labelling& given) const {
    const backend& ws = ready(c);
    static_cast<void>(check_job(c));
    if (columns_of(c.table) != columns_) {
      fail(errc::table_mismatch,
           "the table's columns differ from those that the exchanger was made for");
    }
    if (c.table.capacity() > capacity_) {
      throw error(errc::workspace_too_small,
                  text("the table's capacity is {} but the exchanger was made for {}",
                       c.table.capacity(), capacity_),
                  c.table.capacity(), capacity_);
    }
    if (!given.callable) check_inputs(c, {&given.array, 1});
    ws.check_address(peers_.get(), "the exchanger", c.stream);
  }

  // Runs the first half of a split, which writes its counts to the send buffer's and leaves the
  // table's alone, and waits for it. Returns the table's count.
  std::int64_t count_departures(const call& c, const labelling& to, std::int64_t& staying) {
    const int peers = map_.peer_count;
    std::int64_t* counts = out_->counts();
    std::fill_n(counts, peers, 0);
    const auto outboxes = outbox_room(c, rounds_ ? 0 : peers);
    for (std::size_t i = 0; i < outboxes.size(); ++i) {
      outboxes[i] = {{integer_at(counts + i), max_capacity}, {}};
    }
    const std::size_t counter_bytes = peers * sizeof *counts;
    if (rounds_) {
      space_->fill(map_.noted, stay, c.table.capacity() * sizeof *map_.noted, c.stream);
      space_->fill(map_.counters, 0, counter_bytes, c.stream);
    }
    try {
      c.workspace->count_labels(
          {c.table, {c.table.size, {}}, integer_at(counts + peers), {}, c.stream}, to, outboxes);
      if (rounds_) space_->copy(counts, map_.counters, counter_bytes, c.stream);
      const std::int64_t rows = wait_for_size(c);
      std::copy_n(counts, peers, out_->layout.rows.begin());
      staying = counts[peers] - (rounds_ ? out_->layout.total_rows() : 0);
      return rows;
    } catch (const error& thrown) {
      if (thrown.parts().why != reason::unknown_label) throw;
      const std::int64_t destination = peer_map::destination_of(thrown.needed());
      throw error(errc::bad_label,
                  text("row {} has destination {}, which is neither keepif::discard nor {}; "
                       "no row was moved",
                       thrown.parts().row, destination,
                       map_.peers != nullptr ? "this rank or a neighbour" : "a rank"),
                  destination, ranks_.size());
    }
  }

  // A split for every 64 peers. Between them the noted labels are compacted, to stay in step with
  // the table.
  void pack_in_rounds(const call& c, std::int64_t rows) {
    const message_layout& out = out_->layout;
    const job whole = check_job(c);
    const call on_labels{c.layout, rounds_->workspace.get(), rounds_->noted.view(), c.stream,
                         c.options};
    std::fill_n(out_->counts(), out.peers(), 0);
    for (int first = 0;; first += max_outboxes) {
      const int peers = std::min(out.peers() - first, max_outboxes);
      const bool last = first + peers == out.peers();
      if (!last && out.first_block[first] == out.first_block[first + peers]) continue;
      const labelling window = space_->erase({map_.noted, first, last});
      const table_list messages = out_->open(first, peers);
      c.workspace->count_labels(whole, window, messages);
      c.workspace->route(whole, window, messages);
      if (last) return;

      set_size(on_labels, rows);
      compact(on_labels,
              erase<void>(drop_if(map_.noted, between<std::int16_t>(first, first + peers))));
      for (int i = 0; i < peers; ++i) rows -= out.rows[first + i];
    }
  }

  network ranks_;
  int threads_;
  std::uint64_t columns_;
  std::int64_t capacity_;
  std::int64_t buffer_rows_;
  std::unique_ptr<memory_space> space_;
  memory_space::memory peers_;
  peer_map map_{};
  std::unique_ptr<round_memory> rounds_;
  std::unique_ptr<message_buffer> out_;
  std::unique_ptr<message_buffer> in_;
};

void exchange_deleter::operator()(exchange* doomed) const noexcept { delete doomed; }

exchange* make_exchange(bool gpu, MPI_Comm comm, const table& t, const mpi::settings& wanted) {
  return new exchange(gpu, comm, t, wanted);
}

const peer_map& peers_of(const exchange* through) {
  if (through == nullptr) fail(errc::invalid_argument, "the exchanger has been moved from");
  return through->peers();
}

mpi::migration migrate(exchange& through, const call& c, const labelling& to) {
  return through.migrate(c, to);
}

}  // namespace keepif::detail
