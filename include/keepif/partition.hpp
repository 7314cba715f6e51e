#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void partition(const call& c, const selection& selector, const integers& dropped);
}

/// Puts the kept rows first and the dropped rows after them, both in order. The count becomes the
/// number kept and `*dropped` the number dropped; pass `nullptr` if that is not wanted.
/// The workspace must have been made with `for_partition`.
template <class Space, detail::selector_like Selector, class Count>
void partition(workspace<Space>& ws, const table& t, const Selector& selector, Count&& dropped,
               const options& opts, detail::stream_of<Space> s = {}) {
  detail::integers output;
  if constexpr (!std::is_null_pointer_v<std::decay_t<Count>>) {
    output = detail::as_integers(std::forward<Count>(dropped));
  }
  detail::partition(detail::make_call(ws, t.view(), s, opts), detail::erase<Space>(selector),
                    output);
}

template <class Space, detail::selector_like Selector, class Count>
void partition(workspace<Space>& ws, const table& t, const Selector& selector, Count&& dropped,
               detail::stream_of<Space> s = {}) {
  keepif::partition(ws, t, selector, std::forward<Count>(dropped), options(), s);
}

}  // namespace keepif
