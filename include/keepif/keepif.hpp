// keepif for any C++20 compiler. To run your own callables on the GPU, include keepif.cuh.
#pragma once

#include <keepif/append.hpp>
#include <keepif/appender.hpp>
#include <keepif/column.hpp>
#include <keepif/compact.hpp>
#include <keepif/comparison.hpp>
#include <keepif/error.hpp>
#include <keepif/extract.hpp>
#include <keepif/options.hpp>
#include <keepif/parallel.hpp>
#include <keepif/partition.hpp>
#include <keepif/select_indices.hpp>
#include <keepif/selector.hpp>
#include <keepif/size.hpp>
#include <keepif/split.hpp>
#include <keepif/stream.hpp>
#include <keepif/table.hpp>
#include <keepif/update_and_compact.hpp>
#include <keepif/workspace.hpp>
