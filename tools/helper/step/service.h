/* A rank's part in --host-start and --host-stop. The rules after one set of selectors are one
 * service. */
#ifndef ENVPROP_SERVICE_H
#define ENVPROP_SERVICE_H

#include "helper/step/hop.h"

/* Call before the rules are applied. With a --host-stop it returns in a child, and this process
 * stays to keep the launcher waiting for the stop. */
void services_prepare(struct hop *hop);

/* Call after the rules are applied. At a launcher, it notes the lists of GPUs that all ranks share.
 */
void services_note_devices(struct hop *hop);

/* Returns once each service of this program has started. before is the environment without the
 * rules. */
void services_join(struct hop *hop, const struct outcome *outcome, const struct words *before);

#endif
