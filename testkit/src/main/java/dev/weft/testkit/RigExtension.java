package dev.weft.testkit;

import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives each check a {@link Rig}, and takes it down afterwards. */
final class RigExtension implements ParameterResolver, AfterTestExecutionCallback {
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(RigExtension.class);

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Rig.class;
    }

    @Override
    public Rig resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Rig rig = new Rig((TransportContract) context.getRequiredTestInstance());
        context.getStore(NAMESPACE).put(Rig.class, rig);
        return rig;
    }

    @Override
    public void afterTestExecution(ExtensionContext context) throws InterruptedException {
        Rig rig = context.getStore(NAMESPACE).remove(Rig.class, Rig.class);
        if (rig != null) {
            rig.takeDown(context.getExecutionException().isEmpty());
        }
    }
}
