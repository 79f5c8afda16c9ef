package io.tailrace.es.internal.compat;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.translog.TranslogManager;
import org.elasticsearch.index.translog.TranslogRecoveryRunner;
import org.jspecify.annotations.Nullable;

/** An engine that can recover from its translog through an {@link OrderedSnapshot}. */
abstract class OrderedRecovery extends StampingEngine {
    private volatile boolean isDue;

    OrderedRecovery(EngineConfig config) {
        super(config);
    }

    void orderRecovery() {
        isDue = true;
    }

    /** The manager's methods differ in each minor, so a proxy stands for it until the recovery. */
    @Override
    public TranslogManager translogManager() {
        return isDue
                ? (TranslogManager) Proxy.newProxyInstance(
                        OrderedRecovery.class.getClassLoader(),
                        new Class<?>[] {TranslogManager.class},
                        (proxy, method, arguments) -> call(method, arguments))
                : super.translogManager();
    }

    private @Nullable Object call(Method method, Object[] arguments) throws Throwable {
        TranslogManager manager = super.translogManager();
        if (method.getName().equals("skipTranslogRecovery")) {
            isDue = false;
        } else if (method.getName().equals("recoverFromTranslog")) {
            isDue = false;
            TranslogRecoveryRunner runner = (TranslogRecoveryRunner) arguments[0];
            long lastSeqNo = (Long) arguments[2];
            return manager.recoverFromTranslog(
                    whole -> runner.run(
                            new OrderedSnapshot(whole, from -> manager.newChangesSnapshot(from, lastSeqNo, false))),
                    (Long) arguments[1],
                    lastSeqNo);
        }
        try {
            return method.invoke(manager, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause() == null ? e : e.getCause();
        }
    }
}
