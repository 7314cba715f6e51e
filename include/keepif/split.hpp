#pragma once

#include <cstddef>
#include <initializer_list>
#include <vector>

#include <keepif/detail/call.hpp>
#include <keepif/detail/labelling.hpp>

namespace keepif {

namespace detail {

KEEPIF_API void split(const call& c, const labelling& labels, const table* outboxes,
                      std::size_t count);

}  // namespace detail

/// Sends each row where its label says: `stay`, `discard`, or the index of the outbox to append it
/// to. `labels` is an integer array or a callable on the row index; `outboxes` is a braced list or
/// a contiguous container of tables. All rows keep their order. If an outbox is too small or a
/// label is bad, nothing changes.
template <class Space, class Labels, class Outboxes = std::initializer_list<table>>
void split(workspace<Space>& ws, const table& t, const Labels& labels, const Outboxes& outboxes,
           const options& opts, detail::stream_of<Space> s = {}) {
  detail::split(detail::make_call(ws, t, opts, s), detail::erase_labels<Space>(labels),
                std::data(outboxes), std::size(outboxes));
}

template <class Space, class Labels, class Outboxes = std::initializer_list<table>>
void split(workspace<Space>& ws, const table& t, const Labels& labels, const Outboxes& outboxes,
           detail::stream_of<Space> s = {}) {
  keepif::split(ws, t, labels, outboxes, options(), s);
}

}  // namespace keepif
