#ifndef LG_ENGINES_H
#define LG_ENGINES_H

#include "loopglass.h"

const lg_rules *lg_default_rules(lg_host_kind host);
/* Whether the host can honour every one of them. */
bool lg_rules_fit(const lg_rules *rules, lg_host_kind host);

#endif
