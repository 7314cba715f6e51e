#pragma once

#include <initializer_list>
#include <iterator>
#include <span>

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void split(const call& c, const labelling& labels, std::span<const table> outboxes);
}

/// Sends each row where its label says: `stay`, `discard`, or the index of the outbox to append it
/// to. `labels` is an integer array or a callable on the row index; `outboxes` is a braced list or
/// a contiguous container of tables. All rows keep their order. If an outbox is too small or a
/// label is bad, nothing changes.
template <class Space, class Labels, class Outboxes = std::initializer_list<table>>
void split(workspace<Space>& ws, const table& t, Labels&& labels, const Outboxes& outboxes,
           const options& opts, detail::stream_of<Space> s = {}) {
  detail::split(detail::make_call(ws, t.view(), s, opts),
                detail::erase<Space>(detail::make_labels<Space>(labels, detail::plain_labels{})),
                {std::data(outboxes), std::size(outboxes)});
}

template <class Space, class Labels, class Outboxes = std::initializer_list<table>>
void split(workspace<Space>& ws, const table& t, Labels&& labels, const Outboxes& outboxes,
           detail::stream_of<Space> s = {}) {
  keepif::split(ws, t, labels, outboxes, options(), s);
}

}  // namespace keepif
