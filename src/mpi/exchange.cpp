// Migration: label and count the rows, agree that all will fit, then split, exchange and append.
#include <keepif/mpi.hpp>

#include <omp.h>

#include <algorithm>
#include <cstring>

#include "../fail.hpp"
#include "../validate.hpp"
#include "parcels.hpp"

namespace keepif::detail {

namespace {

// It tells tables apart whose columns do not correspond.
std::uint64_t fingerprint(const table_data& t) {
  std::uint64_t hash = 0;
  for (const plane& p : t.planes) {
    hash = (hash ^ (static_cast<std::uint64_t>(p.bytes) << 32 | p.column)) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash;
}

std::optional<std::vector<int>> checked_peers(std::optional<std::vector<int>> peers,
                                              const network& ranks) {
  if (peers) {
    for (const int peer : *peers) {
      if (peer < 0 || peer >= ranks.size()) {
        fail(errc::invalid_argument, "neighbour ", peer, " is not one of the ", ranks.size(),
             " ranks");
      }
    }
    std::sort(peers->begin(), peers->end());
    peers->erase(std::unique(peers->begin(), peers->end()), peers->end());
    peers->erase(std::remove(peers->begin(), peers->end(), ranks.rank()), peers->end());
  }
  if (static_cast<int>(peers ? peers->size() : ranks.size()) > max_peers) {
    fail(errc::invalid_argument, "a rank can send to at most ", max_peers,
         " ranks; list its neighbours");
  }
  return peers;
}

void check_room(const char* who, const char* remedy, std::int64_t needed, std::int64_t room) {
  if (needed <= room) return;
  throw error(errc::overflow,
              text(who, " needs ", needed, " rows but has room for ", room,
                   "; no row was moved, so ", remedy, " and repeat the call"),
              needed, room);
}

// Ranks that each started a thread for every core would spend their time waiting for each other's.
// Where the user has placed the threads, the caller's cores say nothing of theirs.
class thread_limit {
 public:
  explicit thread_limit(int cores) {
    if (omp_get_proc_bind() == omp_proc_bind_false) omp_set_num_threads(std::min(before_, cores));
  }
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
        cores_(ranks_.own_cores()),
        columns_(fingerprint(t.data())),
        capacity_(t.capacity()),
        buffer_rows_(wanted.buffer_rows) {
    const bool same_columns = ranks_.from_first_rank(columns_) == columns_;
    const bool listed = wanted.neighbours.has_value();
    const bool same_mode = (ranks_.from_first_rank(listed) != 0) == listed;
    std::optional<std::vector<int>> peers;
    ranks_.agree(network::attempt([&] {
      if (!same_columns)
        fail(errc::table_mismatch, "the table's columns differ from those of rank 0");
      if (!same_mode)
        fail(errc::invalid_argument, "either every rank lists its neighbours, or none does");
      if (buffer_rows_ < 1 || buffer_rows_ > max_capacity) {
        fail(errc::invalid_argument, "buffer_rows is ", buffer_rows_, " but must be from 1 to ",
             max_capacity);
      }
      peers = checked_peers(wanted.neighbours, ranks_);
      place_ = gpu ? make_device_site() : make_host_site();
      const int peer_count = peers ? static_cast<int>(peers->size()) : ranks_.size();
      out_ =
          std::make_unique<parcels>(*place_, t.data(), buffer_rows_, peer_count,
                                    std::min(peer_count, max_outboxes), gpu && !wanted.cuda_aware);
      prepare_labels(gpu, peers);
    }));
    const int sources = ranks_.connect(peers, t.row_bytes());
    ranks_.agree(network::attempt([&] {
      in_ = std::make_unique<parcels>(*place_, t.data(), buffer_rows_, sources, 1,
                                      gpu && !wanted.cuda_aware);
    }));
  }

  mpi::migration migrate(backend* ws, const table& t, const destinations& to, CUstream_st* stream) {
    const thread_limit limit(cores_);
    mpi::migration moved{};
    std::int64_t rows = 0;
    std::fill(out_->layout.rows.begin(), out_->layout.rows.end(), 0);
    std::exception_ptr problem = network::attempt([&] {
      rows = count_departures(ws, t.data(), to, stream);
      moved.discarded = static_cast<std::int64_t>(found()->discarded);
    });
    ranks_.trade_counts(out_->layout, in_->layout);
    moved.sent = out_->layout.total_rows();
    moved.received = in_->layout.total_rows();
    moved.size = rows - moved.sent - moved.discarded + moved.received;
    if (!problem) {
      problem = network::attempt([&] {
        const char* remedy = "make an exchanger with more buffer_rows";
        check_room("the send buffer", remedy, moved.sent, buffer_rows_);
        check_room("the receive buffer", remedy, moved.received, buffer_rows_);
        check_room("the table", "grow it", moved.size, t.capacity());
      });
    }
    ranks_.agree(problem);

    out_->layout.lay_out();
    in_->layout.lay_out();
    if (moved.sent + moved.discarded > 0) pack(ws, t.data(), rows, stream);
    if (moved.sent > 0) {
      out_->copy_for_mpi(stream);
      place_->wait(stream);
    }
    ranks_.trade_rows(out_->for_mpi(), out_->layout, in_->for_mpi(), in_->layout);
    in_->copy_from_mpi(stream);
    for (int source = 0; source < in_->layout.peers(); ++source) {
      if (in_->layout.rows[source] > 0) append(ws, t.data(), in_->open(0, source, true), stream);
    }
    return moved;
  }

 private:
  void prepare_labels(bool gpu, const std::optional<std::vector<int>>& peers) {
    const int peer_count = out_->layout.peers();
    labels_ = place_->allocate(capacity_ * sizeof(std::int16_t));
    tally_words_ = static_cast<int>(sizeof(departures) / sizeof(std::uint64_t)) + peer_count;
    tally_ = place_->allocate(tally_words_ * sizeof(std::uint64_t));
    found_ = place_->allocate_shared(tally_words_ * sizeof(std::uint64_t));
    if (peers) {
      peers_ = place_->allocate(peer_count * sizeof(int));
      place_->copy(peers_.get(), peers->data(), peer_count * sizeof(int), nullptr);
      place_->wait(nullptr);
    }
    if (peer_count > max_outboxes) {
      label_count_ = place_->allocate(sizeof(std::int64_t));
      label_table_ = std::make_unique<table>(
          capacity_, static_cast<std::int64_t*>(label_count_.get()), std::vector<column>{labels()});
      label_workspace_.reset(make_backend(*label_table_, {gpu}));
    }
  }

  [[nodiscard]] std::int16_t* labels() const { return static_cast<std::int16_t*>(labels_.get()); }
  [[nodiscard]] const departures* found() const { return static_cast<departures*>(found_.get()); }

  // Checks all that the verbs will, labels the rows, and waits for their counts. Returns the
  // table's.
  std::int64_t count_departures(backend* ws, const table_data& t, const destinations& to,
                                CUstream_st* stream) {
    check_fits(ready(ws), t);
    check_table(*ws, t);
    if (fingerprint(t) != columns_) {
      fail(errc::table_mismatch,
           "the table's columns differ from those that the exchanger was made for");
    }
    if (t.capacity() > capacity_) {
      throw error(errc::workspace_too_small,
                  text("the table's capacity is ", t.capacity(), " but the exchanger was made for ",
                       capacity_),
                  t.capacity(), capacity_);
    }
    if (to.callable == nullptr) check_inputs(*ws, t, &to.array, 1);
    ws->check_address(labels_.get(), "the exchanger", -1);

    const int peer_count = out_->layout.peers();
    place_->address(to,
                    {t.size, ranks_.rank(), peer_count, static_cast<const int*>(peers_.get()),
                     labels(), static_cast<departures*>(tally_.get())},
                    static_cast<std::uint64_t*>(found_.get()), tally_words_, stream);
    const std::int64_t rows = wait_for_size(ws, &t, stream);
    if (found()->bad_rows > 0) {
      throw error(errc::bad_label,
                  text("row ", found()->bad_row, " has destination ", found()->bad_value,
                       ", which is neither keepif::discard nor ",
                       peers_ ? "this rank or a neighbour" : "a rank", "; no row was moved"),
                  found()->bad_value, ranks_.size());
    }
    std::memcpy(out_->layout.rows.data(), found() + 1, peer_count * sizeof(std::int64_t));
    return rows;
  }

  // Splits the rows that leave into their messages. That takes a round for every 64 peers, and
  // between rounds the labels are compacted to stay in step with the table.
  void pack(backend* ws, const table_data& t, std::int64_t rows, CUstream_st* stream) {
    const mail& out = out_->layout;
    const option_values none;
    for (int first = 0;; first += max_outboxes) {
      const int peers = std::min(out.peers() - first, max_outboxes);
      const bool last = first + peers == out.peers();
      if (!last && out.first_block[first] == out.first_block[first + peers]) continue;
      for (int i = 0; i < peers; ++i) out_->open(i, first + i, false);

      const label_window window{labels(), first, last};
      split({ws, t, none, stream},
            label_table_ ? place_->erase(window) : erase_labels<host_space>(labels()),
            out_->tables(), peers);
      if (last) return;

      const auto gone = drop_if(labels(), between<std::int16_t>(first, first + peers));
      set_size(label_workspace_.get(), label_table_->data(), rows, stream);
      compact({label_workspace_.get(), label_table_->data(), none, stream}, erase<void>(gone));
      for (int i = 0; i < peers; ++i) rows -= out.rows[first + i];
    }
  }

  network ranks_;
  int cores_;
  std::uint64_t columns_;
  std::int64_t capacity_;
  std::int64_t buffer_rows_;
  std::unique_ptr<site> place_;
  std::unique_ptr<parcels> out_;
  std::unique_ptr<parcels> in_;

  site::memory peers_;
  site::memory labels_;
  int tally_words_ = 0;  // a `departures`, and then a count for each peer
  site::memory tally_;
  site::memory found_;  // the host's copy of the tally

  // Only with more than one round.
  site::memory label_count_;
  std::unique_ptr<table> label_table_;
  std::unique_ptr<backend, backend_deleter> label_workspace_;
};

void exchange_deleter::operator()(exchange* doomed) const noexcept { delete doomed; }

exchange* make_exchange(bool gpu, MPI_Comm comm, const table& t, const mpi::settings& wanted) {
  return new exchange(gpu, comm, t, wanted);
}

mpi::migration migrate(exchange* through, backend* ws, const table& t, const destinations& to,
                       CUstream_st* s) {
  if (through == nullptr) fail(errc::invalid_argument, "the exchanger has been moved from");
  return through->migrate(ws, t, to, s);
}

}  // namespace keepif::detail
