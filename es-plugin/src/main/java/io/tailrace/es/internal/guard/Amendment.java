package io.tailrace.es.internal.guard;

import org.elasticsearch.action.admin.indices.settings.put.UpdateSettingsRequest;
import org.elasticsearch.common.settings.Settings;

/**
 * The plugin's own change to the settings of an index. {@link SettingsGuard} lets it pass, because a refusal would leave
 * the index with a snapshot's settings, while a shard whose settings do not fit stops and says why.
 */
final class Amendment extends UpdateSettingsRequest {
    Amendment(Settings changed, String index) {
        super(changed, index);
    }
}
