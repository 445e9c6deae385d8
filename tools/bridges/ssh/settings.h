/* What ssh will do with a call, as ssh -G tells. */
#ifndef ENVPROP_SETTINGS_H
#define ENVPROP_SETTINGS_H

#include "bridges/ssh/options.h"
#include "launch/launch.h"

/* Its lines, for that command or NULL. None if the program is not OpenSSH. */
struct words ssh_settings(const struct launch *launch, const struct ssh_call *call,
                          const char *command);
/* Empty if ssh did not name it. */
const char *setting(const struct words *settings, const char *name);
bool setting_is_on(const struct words *settings, const char *name);

#endif
