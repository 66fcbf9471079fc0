#pragma once

#include <ringsim/dialect/async_copy.hpp>
